#include "admin/bottleneck.hpp"

#include <algorithm>

#include "sizing/words.hpp"

namespace spillway::detail {
namespace {

using Kind = Bottleneck::Kind;

// Why no more tasks run at once than do.
std::string what_holds_back(const PoolStats& pool) {
  if (pool.concurrency_limit < pool.settings.max) {
    return fmt::format("its automatic limit is {}", pool.concurrency_limit);
  }
  if (pool.reserved > 0) {
    return fmt::format("{} busy and {} reserved for other routes", pool.active, pool.reserved);
  }
  if (pool.workers < pool.settings.max && pool.queued > 0) {
    return fmt::format("it grows beyond {} only when its queue is full", pool.workers);
  }
  return fmt::format("{} of {} busy", pool.active, pool.workers);
}

std::string what_it_costs(const PoolActivity& pool) {
  std::string queued = counted(pool.now.queued, "request") + " queued";
  if (pool.refused == 0) return queued;
  const bool runs_them = pool.now.settings.policy == Policy::caller_runs;
  return fmt::format("{} and {} a second {}", queued, roughly(pool.refused),
                     runs_them ? "run on the I/O threads" : "turned away");
}

Bottleneck of_pool(const PoolActivity& pool) {
  const PoolStats& now = pool.now;
  if (now.queued == 0 && pool.refused == 0) return {};
  if (now.stuck > 0 && 2 * now.stuck >= now.active) {
    return {Kind::stuck, pool.name,
            fmt::format("Stuck workers are the limit in pool {}: {} of {} have run for over {}, with {}.",
                        pool.name, now.stuck, now.workers, roughly(now.settings.stuck_after),
                        what_it_costs(pool))};
  }
  // The last in the queue may be there by chance, but not if it is a whole round of tasks from the front.
  const std::size_t at_once = std::min({now.concurrency_limit, now.workers, now.settings.max - now.reserved});
  if (is_exhausted(pool.busy, at_once) || now.queued > at_once) {
    return {Kind::workers, pool.name,
            fmt::format("The workers of pool {} are the limit: {}, with {}.", pool.name, what_holds_back(now),
                        what_it_costs(pool))};
  }
  if (pool.refused == 0) return {};
  return {
      Kind::queue, pool.name,
      fmt::format("The queue of pool {} is the limit: bursts overflow its {}, {} times a second, while on "
                  "average {} of {} workers are busy.",
                  pool.name, counted(now.settings.queue, "place"), roughly(pool.refused), roughly(pool.busy),
                  at_once)};
}

Bottleneck of_downstream(const DownstreamActivity& downstream) {
  const DownstreamStats& now = downstream.now;
  const bool is_full = is_exhausted(downstream.held, now.capacity) || now.waiters > now.capacity;
  if (now.waiters == 0 || !is_full) return {};
  return {Kind::downstream, downstream.name,
          fmt::format("Downstream {} is the limit: it has {}, with {} waiting for one, so more workers would "
                      "not help.",
                      downstream.name, counted(now.capacity, "place"), counted(now.waiters, "worker"))};
}

Bottleneck of_process(const Activity& activity) {
  if (is_exhausted(activity.cores_used, activity.cores)) {
    return {
        Kind::cpu, "",
        fmt::format("The CPU is the limit: the server uses {:.0f}% of {}, so more workers would not help.",
                    100 * activity.cores_used / static_cast<double>(activity.cores),
                    counted(activity.cores, "core"))};
  }
  if (activity.seconds == 0) return {.sentence = "Measuring…"};
  double served = 0;
  std::size_t running = 0;
  for (const PoolActivity& pool : activity.pools) {
    served += pool.served;
    running += pool.now.active;
  }
  if (served == 0 && running == 0) return {.sentence = "Idle: no request is being served."};
  return {.sentence = fmt::format("No pool or downstream is at its limit: {} busy, {} served a second.",
                                  counted(running, "worker"), roughly(served))};
}

}  // namespace

Bottleneck find_bottleneck(const Activity& activity) {
  std::vector<Bottleneck> found{of_process(activity)};
  for (const PoolActivity& pool : activity.pools) found.push_back(of_pool(pool));
  for (const DownstreamActivity& downstream : activity.downstreams) {
    found.push_back(of_downstream(downstream));
  }
  return *std::ranges::max_element(found, {}, &Bottleneck::kind);
}

}  // namespace spillway::detail
