#include "admin/live.hpp"

#include <spillway/this_thread.hpp>

#include "admin/advice.hpp"
#include "admin/bottleneck.hpp"
#include "admin/exposition.hpp"
#include "admin/permission.hpp"
#include "admin/process_metrics.hpp"
#include "admin/server_control.hpp"
#include "admin/status.hpp"
#include "os/process.hpp"
#include "settings/table.hpp"

namespace spillway::detail {
namespace {

Sample take_sample(ServerControl& server) {
  Sample sample{.at = Clock::now(), .cores = usable_cpus(), .cpu_time = process_cpu_time()};
  for (const auto& [name, pool] : server.executors()) {
    sample.pools.push_back({name, pool.stats(), pool.cpu_time()});
  }
  for (const Downstream& downstream : server.downstreams()) {
    sample.downstreams.push_back({downstream.name(), downstream.stats()});
  }
  return sample;
}

Json seconds_in(const Histogram& times) {
  if (times.count == 0) return nullptr;
  return {{"mean", times.mean_seconds()},
          {"p50", quantile_seconds(times, 0.5)},
          {"p99", quantile_seconds(times, 0.99)}};
}

Json advice_from(const MeasuredWorkload& measured) {
  Json advice{{"steps", Json::array()}, {"caveats", measured.caveats}};
  if (!measured.workload) return advice;
  for (const SizingStep& step : explain_sizing(*measured.workload)) {
    advice["steps"].push_back(Json::array({step.topic, step.text}));
  }
  const Sizing sizing = size_pool(*measured.workload);
  advice["throughput"] = sizing.throughput;
  advice["settings"] = {{"max", sizing.max}, {"queue", sizing.queue}};
  return advice;
}

Json report_on(const PoolActivity& pool) {
  Json report{{"name", pool.name},     {"now", status_of(pool.now)},    {"offered", pool.offered},
              {"served", pool.served}, {"wait", seconds_in(pool.wait)}, {"run", seconds_in(pool.run)}};
  for (std::size_t at = 0; at < pool.outcomes.size(); ++at) {
    report["outcomes"][std::string(enum_names<Outcome>.at(at))] = pool.outcomes.at(at);
  }
  return report;
}

Json report_on(const DownstreamActivity& downstream) {
  return {{"name", downstream.name},
          {"now", status_of(downstream.now)},
          {"timeouts", downstream.timeouts},
          {"wait", seconds_in(downstream.wait)},
          {"hold", seconds_in(downstream.hold)}};
}

Json fields_for(const std::vector<Setting>& settings) {
  Json fields = Json::array();
  for (const Setting& setting : settings) {
    fields.push_back({{"name", setting.name},
                      {"help", setting.help},
                      {"switch", setting.kind == Setting::Kind::on_off},
                      {"choices", setting.choices}});
  }
  return fields;
}

Json forms_for(const ServerControl& server, const Request& request) {
  PoolOptions pool;
  DownstreamStats downstream;
  Json forms{{"pools", fields_for(pool_settings(pool))},
             {"downstreams", fields_for(downstream_settings(downstream))}};
  if (const std::optional<Problem> refusal = why_not_permitted(server, request)) {
    forms["refusal"] = {{"reason", refusal->reason}, {"detail", refusal->detail}};
  }
  return forms;
}

Json own_counters_and_gauges(ServerControl& server) {
  constexpr std::size_t most_shown = 200;
  Json shown = Json::array();
  std::size_t total = 0;
  for (const prometheus::MetricFamily& family : own_metrics(server)) {
    const bool is_counter = family.type == prometheus::MetricType::Counter;
    if (!is_counter && family.type != prometheus::MetricType::Gauge) continue;
    for (const prometheus::ClientMetric& metric : family.metric) {
      if (++total > most_shown) continue;
      Json labels = Json::array();
      for (const auto& label : metric.label) labels.push_back(label.name + "=" + label.value);
      shown.push_back({{"name", family.name},
                       {"help", family.help},
                       {"labels", labels},
                       {"value", is_counter ? metric.counter.value : metric.gauge.value}});
    }
  }
  return {{"series", shown}, {"left_out", total - shown.size()}};
}

}  // namespace

Json LiveFeed::report(const Request& request) {
  samples_.add(take_sample(server_));
  const Activity latest = samples_.over(std::chrono::milliseconds(900));
  const Activity lasting = samples_.over(RecentSamples::memory);

  Json pools = Json::array();
  for (std::size_t at = 0; at < latest.pools.size(); ++at) {
    pools.push_back(report_on(latest.pools[at]));
    pools.back()["advice"] = advice_from(measure_workload(lasting.pools[at], lasting));
  }
  Json downstreams = Json::array();
  for (const DownstreamActivity& downstream : latest.downstreams) {
    downstreams.push_back(report_on(downstream));
  }

  const Bottleneck limit = find_bottleneck(latest);
  return {{"seconds", latest.seconds},
          {"bottleneck", {{"kind", name_of(limit.kind)}, {"name", limit.name}, {"sentence", limit.sentence}}},
          {"pools", pools},
          {"downstreams", downstreams},
          {"process",
           {{"cores", latest.cores},
            {"cores_used", latest.cores_used},
            {"resident_bytes", os::process_memory().resident_bytes},
            {"connections", server_.http_snapshot().connections}}},
          {"metrics", own_counters_and_gauges(server_)},
          {"forms", forms_for(server_, request)}};
}

}  // namespace spillway::detail
