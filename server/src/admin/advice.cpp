#include "admin/advice.hpp"

#include <algorithm>

#include <spillway/server_options.hpp>

#include "sizing/words.hpp"

namespace spillway::detail {
namespace {

// A downstream does not know its callers. But a pool cannot be the caller if its workers ran for less time
// than was spent there. The slack is for tasks that were under way at either look.
bool could_be_caller(const PoolActivity& pool, const DownstreamActivity& downstream) {
  return pool.run.sum_seconds >= 0.75 * (downstream.hold.sum_seconds + downstream.seconds_waited);
}

void set_time_to_wait(Workload& workload, const PoolSettings& settings) {
  if (settings.request_timeout > Duration::zero()) workload.deadline = settings.request_timeout;
  if (settings.queue_timeout > Duration::zero()) workload.max_wait = settings.queue_timeout;
  if (!workload.deadline && !workload.max_wait) workload.max_wait = server_pool_defaults.queue_timeout;
}

}  // namespace

MeasuredWorkload measure_workload(const PoolActivity& pool, const Activity& activity) {
  if (pool.served == 0) return {.caveats = {"No task has been completed in the last seconds."}};

  const double served = pool.served * activity.seconds;
  const auto per_task = [served](double seconds) {
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds / served));
  };

  const PoolSettings& settings = pool.now.settings;
  Workload workload{.workers = settings.max == unbounded ? 0 : settings.max,
                    .task = per_task(pool.run.sum_seconds),
                    .resources = {{"the CPU", activity.cores, per_task(pool.cores_used * activity.seconds)}},
                    .rate = std::max(pool.offered, pool.served)};
  if (workload.task < std::chrono::microseconds(500)) {
    return {.caveats = {"Tasks this short are bounded by the I/O threads, not by the size of the pool."}};
  }
  set_time_to_wait(workload, settings);

  std::vector<std::string> caveats;
  for (const DownstreamActivity& downstream : activity.downstreams) {
    if (downstream.hold.count == 0) continue;
    const auto callers = std::ranges::count_if(
        activity.pools, [&](const PoolActivity& each) { return could_be_caller(each, downstream); });
    if (callers == 1 && could_be_caller(pool, downstream)) {
      workload.task -= per_task(downstream.seconds_waited);
      workload.resources.push_back(
          {"downstream " + downstream.name, downstream.now.capacity, per_task(downstream.hold.sum_seconds)});
    } else if (callers == 0 || could_be_caller(pool, downstream)) {
      caveats.push_back(fmt::format("Downstream {} is left out: the figures do not show which pool uses it.",
                                    downstream.name));
    }
  }
  std::erase_if(workload.resources, [](const Resource& each) { return each.held <= Duration::zero(); });
  for (const Resource& resource : workload.resources) workload.task = std::max(workload.task, resource.held);

  if (is_exhausted(activity.cores_used, activity.cores)) {
    caveats.push_back(fmt::format(
        "The task time includes waiting for a core, so fewer workers are useful than it says: {} if "
        "tasks only compute. With limit set to auto, the pool finds the number.",
        activity.cores));
  }
  if (served < 0.9 * static_cast<double>(pool.run.count)) {
    caveats.emplace_back(
        "Many tasks failed or were stopped. Their time is charged to those that were served.");
  }
  return {workload, caveats};
}

}  // namespace spillway::detail
