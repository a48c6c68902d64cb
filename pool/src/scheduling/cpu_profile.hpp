#pragma once

#include <algorithm>

#include <spillway/clock.hpp>

#include "os/cpu_times.hpp"
#include "scheduling/moving_average.hpp"

namespace spillway::detail {

// What a group's tasks ask of the CPUs, from a sample of them. Since the delay is measured and taken out, the
// figures do not depend on how many tasks were running, and there is no baseline to go stale.
class CpuProfile {
 public:
  void add(const CpuTimes& times) {
    computing_.add(in_seconds(times.computing));
    delayed_.add(in_seconds(times.delayed));
    blocked_.add(in_seconds(std::max(times.elapsed - times.computing - times.delayed, Duration::zero())));
  }

  // A task that computes for less than this ends within its time slice, so it cannot slow another much.
  [[nodiscard]] bool computes() const { return computing_.value() >= 0.0005; }
  [[nodiscard]] double computing_seconds() const { return computing_.value(); }
  // How long a task takes when there is a CPU for it.
  [[nodiscard]] double unloaded_seconds() const { return computing_.value() + blocked_.value(); }
  // How much of a CPU a running task then uses, from 0 to 1.
  [[nodiscard]] double demand() const { return computes() ? computing_.value() / unloaded_seconds() : 0; }
  [[nodiscard]] bool is_delayed() const { return computes() && delayed_.value() > unloaded_seconds() / 4; }

 private:
  MovingAverage computing_;
  MovingAverage delayed_;
  MovingAverage blocked_;
};

}  // namespace spillway::detail
