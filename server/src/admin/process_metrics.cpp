#include "admin/process_metrics.hpp"

#include <ctime>

#include "os/process.hpp"

namespace spillway::detail {
namespace {

// Close enough to the start of the process, and unlike /proc it does not drift with the wall clock.
const double loaded_at =
    std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();

}  // namespace

Duration process_cpu_time() {
  return std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>>(std::clock());
}

void add_process_metrics(Families& families) {
  families.counter("process_cpu_seconds_total", "User and system CPU time.", {},
                   in_seconds(process_cpu_time()));
  families.gauge("process_start_time_seconds", "When the process started, in Unix time.", {}, loaded_at);

  families.gauge("process_max_fds", "Most file descriptors that may be open.", {}, os::descriptor_limit());
  families.gauge("process_open_fds", "Open file descriptors.", {}, os::open_descriptors());

  if (const os::ProcessMemory memory = os::process_memory(); memory.resident_bytes > 0) {
    families.gauge("process_virtual_memory_bytes", "Virtual memory.", {}, memory.virtual_bytes);
    families.gauge("process_resident_memory_bytes", "Resident memory.", {}, memory.resident_bytes);
  }
  if (const std::optional<std::size_t> threads = os::thread_count()) {
    families.gauge("process_threads", "Threads.", {}, *threads);
  }
}

}  // namespace spillway::detail
