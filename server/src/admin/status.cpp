#include "admin/status.hpp"

#include "admin/server_control.hpp"
#include "settings/table.hpp"

namespace spillway::detail {
namespace {

Json count_as_json(std::size_t count) { return count == unbounded ? Json(show_count(count)) : Json(count); }

Json value_of(const Setting& setting) {
  const std::string text = setting.show();
  if (setting.kind == Setting::Kind::on_off) return text == "true";
  const std::optional count = parse_number<std::size_t>(text);
  return setting.kind == Setting::Kind::count && count ? Json(*count) : Json(text);
}

Json values_of(const std::vector<Setting>& settings) {
  Json values;
  for (const Setting& setting : settings) values[setting.name] = value_of(setting);
  return values;
}

void add_times(Json& status, const std::string& name, const Histogram& times) {
  status["mean_" + name + "_ms"] = 1000 * times.mean_seconds();
  status["longest_" + name + "_ms"] = in_milliseconds(times.longest);
}

}  // namespace

Json status_of(const PoolStats& stats) {
  PoolOptions in_force = PoolOptions::from(stats.settings);
  Json status = values_of(pool_settings(in_force));
  status.update({{"workers", stats.workers},
                 {"active", stats.active},
                 {"queued", stats.queued},
                 {"stuck", stats.stuck},
                 {"concurrency_limit", count_as_json(stats.concurrency_limit)},
                 {"reserved", stats.reserved},
                 {"overloaded", stats.overloaded},
                 {"newest_first", stats.newest_first},
                 {"peak_workers", stats.peak_workers},
                 {"peak_queued", stats.peak_queued},
                 {"submitted", stats.submitted},
                 {"rejections", stats.rejections.total()}});
  for (std::size_t outcome = 0; outcome < stats.tasks.counts.size(); ++outcome) {
    status["tasks"][std::string(enum_names<Outcome>.at(outcome))] = stats.tasks.counts.at(outcome);
  }
  add_times(status, "wait", stats.queue_wait);
  add_times(status, "run", stats.run_time);
  return status;
}

Json status_of(const DownstreamStats& stats) {
  DownstreamStats in_force = stats;
  Json status = values_of(downstream_settings(in_force));
  status.update({{"in_use", stats.in_use},
                 {"peak_in_use", stats.peak_in_use},
                 {"waiters", stats.waiters},
                 {"overloaded", stats.overloaded},
                 {"newest_first", stats.newest_first},
                 {"timeouts", stats.timeouts}});
  add_times(status, "wait", stats.wait_time);
  add_times(status, "hold", stats.hold_time);
  return status;
}

Json status_of_pools(ServerControl& server) {
  Json all = Json::object();
  for (const auto& [name, pool] : server.executors()) all[name] = status_of(pool.stats());
  return all;
}

Json status_of_downstreams(ServerControl& server) {
  Json all = Json::object();
  for (const Downstream& downstream : server.downstreams()) {
    all[downstream.name()] = status_of(downstream.stats());
  }
  return all;
}

}  // namespace spillway::detail
