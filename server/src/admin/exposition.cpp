#include "admin/exposition.hpp"

#include <prometheus/collectable.h>
#include <prometheus/text_serializer.h>

#include <map>

#include "admin/families.hpp"
#include "admin/process_metrics.hpp"
#include "admin/server_control.hpp"
#include "admin/valid_metrics.hpp"

namespace spillway::detail {
namespace {

template <class Enum>
void add_tally(Families& out, std::string_view name, std::string_view help, Families::Labels labels,
               const std::string& label, const Tally<Enum>& tally) {
  labels.push_back({label, {}});
  for (std::size_t index = 0; index < tally.counts.size(); ++index) {
    labels.back().value = enum_names<Enum>.at(index);
    out.counter(name, help, labels, tally.counts.at(index));
  }
}

void add_pool(Families& out, const Executor& pool) {
  const PoolStats stats = pool.stats();
  const Families::Labels labels{{"pool", pool.name()}};
  const auto gauge = [&](const std::string& name, std::string_view help, std::size_t value) {
    out.gauge("spillway_pool_" + name, help, labels, value);
  };
  gauge("workers", "Workers, busy and idle.", stats.workers);
  gauge("active_workers", "Workers that have a task.", stats.active);
  gauge("core_workers", "Workers started before anything queues.", stats.settings.core);
  gauge("max_workers", "Most workers allowed.", stats.settings.max);
  gauge("peak_workers", "Most workers there have been.", stats.peak_workers);
  gauge("stuck_workers", "Tasks that have run for longer than stuck-after.", stats.stuck);
  gauge("concurrency_limit", "Most tasks that may run at once: max, unless limit auto holds some back.",
        stats.concurrency_limit);
  gauge("reserved_workers", "Workers kept free for other routes.", stats.reserved);
  gauge("overloaded", "1 while requests are being lost, and for a few seconds after.",
        stats.overloaded ? 1 : 0);
  gauge("queue_size", "Tasks that wait for a worker.", stats.queued);
  gauge("queue_capacity", "Most tasks that may wait.", stats.settings.queue);
  gauge("queue_peak", "Most tasks that have waited.", stats.peak_queued);
  gauge("newest_first", "1 while the adaptive order serves the newest task first.",
        stats.newest_first ? 1 : 0);
  out.counter("spillway_pool_submitted_total", "Tasks offered.", labels, stats.submitted);
  add_tally(out, "spillway_pool_rejections_total", "Times that a full pool called its policy.", labels,
            "policy", stats.rejections);
  add_tally(out, "spillway_pool_tasks_total", "Tasks by their one outcome.", labels, "outcome", stats.tasks);
  out.counter("spillway_pool_refused_threads_total", "Times that the system would not start a thread.",
              labels, stats.refused_threads);
  out.histogram("spillway_pool_queue_wait_seconds", "Wait for a worker, of tasks that started.", labels,
                stats.queue_wait);
  out.histogram("spillway_pool_run_seconds", "Time that tasks ran.", labels, stats.run_time);
}

void add_routes(Families& out, const Executor& pool, const Router& router) {
  std::map<std::string, GroupStats> by_pattern;
  for (const GroupStats& group : pool.group_stats()) {
    const Route* const route = router.route_of_group(group.group);
    by_pattern[route != nullptr ? route->pattern : "other"] += group;
  }
  for (const auto& [route, stats] : by_pattern) {
    const Families::Labels labels{{"pool", pool.name()}, {"route", route}};
    out.gauge("spillway_route_active_workers", "Workers that a route holds.", labels, stats.active);
    out.counter("spillway_route_worker_seconds_total", "Time for which a route has held workers.", labels,
                stats.busy_seconds);
    add_tally(out, "spillway_route_losses_total", "Requests that were offered to a pool and lost.", labels,
              "cause", stats.losses);
  }
}

void add_downstream(Families& out, const Downstream& downstream) {
  const DownstreamStats stats = downstream.stats();
  const Families::Labels labels{{"downstream", downstream.name()}};
  const auto gauge = [&](const std::string& name, std::string_view help, std::size_t value) {
    out.gauge("spillway_downstream_" + name, help, labels, value);
  };
  gauge("capacity", "Places.", stats.capacity);
  gauge("in_use", "Places that are held.", stats.in_use);
  gauge("waiters", "Threads that wait for a place.", stats.waiters);
  gauge("overloaded", "1 while waiters are being lost, and for a few seconds after.",
        stats.overloaded ? 1 : 0);
  gauge("newest_first", "1 while the adaptive order serves the newest waiter first.",
        stats.newest_first ? 1 : 0);
  out.counter("spillway_downstream_timeouts_total", "Waits that ended without a place.", labels,
              stats.timeouts);
  out.histogram("spillway_downstream_wait_seconds", "Wait for a place, of those that got one.", labels,
                stats.wait_time);
  out.histogram("spillway_downstream_hold_seconds", "Time that places were held.", labels, stats.hold_time);
}

void add_http(Families& out, const HttpSnapshot& http, const Router& router) {
  const std::vector<RouteTraffic>& traffic = http.traffic;
  std::map<std::string, RouteTraffic> by_pattern;
  for (std::size_t index = 0; index < traffic.size(); ++index) {
    if (traffic[index].duration.count == 0) continue;
    const bool has_route = index < router.routes().size();
    by_pattern[has_route ? router.routes()[index].pattern : "unmatched"] += traffic[index];
  }
  for (const auto& [route, replies] : by_pattern) {
    for (const RouteTraffic::Series& series : replies.series) {
      const Families::Labels labels{{"route", route},
                                    {"method", std::string(name_of(series.method))},
                                    {"code", std::to_string(series.status)},
                                    {"reason", series.reason}};
      out.counter("spillway_http_requests_total", "Requests, by their reply.", labels, series.count);
    }
    out.histogram("spillway_http_request_duration_seconds",
                  "From a request's first byte until its reply is ready.", {{"route", route}},
                  replies.duration);
  }
  out.gauge("spillway_http_connections", "Open connections to the public address.", {}, http.connections);
  out.gauge("spillway_http_buffered_bytes", "Memory that counts toward max-buffered-bytes.", {},
            http.buffered_bytes);
}

}  // namespace

std::vector<prometheus::MetricFamily> own_metrics(ServerControl& server) {
  std::vector<prometheus::MetricFamily> families;
  for (const auto& own : server.application_metrics()) {
    try {
      std::ranges::move(own->Collect(), std::back_inserter(families));
    } catch (...) {
      server.log().write_failure("collecting the application's metrics", std::current_exception());
    }
  }
  return families;
}

std::string expose_metrics(ServerControl& server, std::set<std::string>& logged_complaints) {
  Families families;
  for (const auto& [name, pool] : server.executors()) {
    add_pool(families, pool);
    add_routes(families, pool, server.router());
  }
  for (const Downstream& downstream : server.downstreams()) add_downstream(families, downstream);
  add_http(families, server.http_snapshot(), server.router());
  families.counter("spillway_log_lost_writes_total",
                   "Lines, or batches of access log lines, that could not be written in time.", {},
                   server.log().lost());
  add_process_metrics(families);
  std::ranges::move(own_metrics(server), std::back_inserter(families.all()));

  ValidMetrics valid;
  for (prometheus::MetricFamily& family : families.all()) valid.add(std::move(family));
  for (const std::string& complaint : valid.complaints()) {
    if (!logged_complaints.contains(complaint)) server.log().write(LogLevel::warn, complaint);
  }
  logged_complaints = valid.complaints();
  return prometheus::TextSerializer().Serialize(valid.families());
}

}  // namespace spillway::detail
