#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <spillway/pool_options.hpp>

// The rules of admission and retirement, over counts alone.
namespace spillway::detail {

struct Load {
  std::size_t workers = 0;
  std::size_t active = 0;
  std::size_t queued = 0;
  std::size_t limit = 0;  // on active: max, or less for a task that the scheduler holds back

  [[nodiscard]] constexpr bool below_limit() const { return active < limit; }
  [[nodiscard]] constexpr bool idle_worker_may_run() const { return active < workers && below_limit(); }
};

enum class Destination : std::uint8_t { new_worker, idle_worker, queue, policy };

// Whether a task should get a new worker rather than wait in the queue.
constexpr bool grows_before_queueing(const PoolSettings& settings, const Load& load) {
  const std::size_t target = settings.growth == Growth::workers_first ? settings.max : settings.core;
  return load.below_limit() && load.workers < std::max<std::size_t>(target, 1);
}

// Where a task goes when no thread can be started. In a pool without workers, the queue would strand it.
constexpr Destination admit_without_growing(const PoolSettings& settings, const Load& load) {
  if (load.idle_worker_may_run()) return Destination::idle_worker;
  return load.workers > 0 && load.queued < settings.queue ? Destination::queue : Destination::policy;
}

constexpr Destination admit(const PoolSettings& settings, const Load& load) {
  if (load.workers < settings.core && load.below_limit()) return Destination::new_worker;
  const Destination otherwise = admit_without_growing(settings, load);
  if (otherwise == Destination::queue && grows_before_queueing(settings, load)) {
    return Destination::new_worker;
  }
  if (otherwise == Destination::policy && load.workers < settings.max && load.below_limit()) {
    return Destination::new_worker;
  }
  return otherwise;
}

// Whether a worker that stays idle for the keep-alive should retire.
constexpr bool may_shrink(const PoolSettings& settings, std::size_t workers) {
  return settings.core_timeout || workers > settings.core;
}

}  // namespace spillway::detail
