#pragma once

#include <optional>

#include <spillway/clock.hpp>

namespace spillway::detail {

// How a thread spent a stretch of time. For the part in which it was neither computing nor delayed, it was
// blocked.
struct CpuTimes {
  Duration elapsed{};
  Duration computing{};
  Duration delayed{};  // ready to compute, but without a CPU

  friend CpuTimes operator-(const CpuTimes& left, const CpuTimes& right) {
    return {left.elapsed - right.elapsed, left.computing - right.computing, left.delayed - right.delayed};
  }
};

// The calling thread's totals, of which only differences have a meaning. It takes some microseconds. Empty if
// the kernel does not report the delay, or no descriptor is free to read it with.
std::optional<CpuTimes> read_cpu_times();

}  // namespace spillway::detail
