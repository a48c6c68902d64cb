#include "allocator.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include <spillway/this_thread.hpp>

namespace spillway::cli {

#ifdef __GLIBC__

void limit_retained_memory() {
  // Left alone, both rise with the largest block that has been freed.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);  // NOLINT(concurrency-mt-unsafe): there is one thread
  mallopt(M_TRIM_THRESHOLD, 2 << 20);  // NOLINT(concurrency-mt-unsafe)
  // Small blocks would otherwise merge only in malloc_trim(), which shrinks no arena but the main thread's.
  mallopt(M_MXFAST, 0);  // NOLINT(concurrency-mt-unsafe)
}

// Page faults show a burst that came and went between two looks, and one that is still building up.
void trim_after_bursts(const std::stop_token& stop) {
  constexpr std::size_t bytes_worth_a_trim = 1UL << 20U;
  constexpr long faults_worth_a_trim = 256;

  this_thread::set_name("trim");
  std::size_t most_in_use = 0;  // since the last trim
  long faults_at_look = 0;
  long faults_at_trim = 0;
  while (this_thread::sleep_for(std::chrono::milliseconds(500), stop)) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const long faults = usage.ru_minflt;
    const std::size_t in_use = mallinfo2().uordblks;
    most_in_use = std::max(most_in_use, in_use);

    const bool is_growing = faults - std::exchange(faults_at_look, faults) >= faults_worth_a_trim;
    const bool has_grown = faults - faults_at_trim >= faults_worth_a_trim;
    const bool has_halved = most_in_use - in_use >= std::max(in_use, bytes_worth_a_trim);
    if (is_growing || !(has_grown || has_halved)) continue;
    malloc_trim(0);
    faults_at_trim = faults;
    most_in_use = in_use;
  }
}

#else

void limit_retained_memory() {}
void trim_after_bursts(const std::stop_token&) {}

#endif

}  // namespace spillway::cli
