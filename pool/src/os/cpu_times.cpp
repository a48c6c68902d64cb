#include "os/cpu_times.hpp"

#include <fstream>

#include <spillway/this_thread.hpp>

namespace spillway::detail {

std::optional<CpuTimes> read_cpu_times() {
  // The first figure is the CPU time, but only as of the last tick.
  std::chrono::nanoseconds::rep computing = 0;
  std::chrono::nanoseconds::rep delayed = 0;
  std::ifstream statistics("/proc/thread-self/schedstat");
  if (!(statistics >> computing >> delayed)) return std::nullopt;
  // Asking for the CPU time may end the thread's time slice, so the clock is read before it.
  const Duration elapsed = Clock::now().time_since_epoch();
  return CpuTimes{elapsed, this_thread::cpu_time(), std::chrono::nanoseconds(delayed)};
}

}  // namespace spillway::detail
