#include "spare_memory.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace spillway::detail {

void SpareMemory::keep_little() {
#ifdef __GLIBC__
  // Left alone, both rise with the largest block that has been freed.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);  // NOLINT(concurrency-mt-unsafe): it takes the allocator's lock
  mallopt(M_TRIM_THRESHOLD, 2 << 20);  // NOLINT(concurrency-mt-unsafe)
  // Small blocks would otherwise merge only in malloc_trim(), into a top that it trims for no thread but
  // main.
  mallopt(M_MXFAST, 0);  // NOLINT(concurrency-mt-unsafe)
#endif
}

// Page faults tell of a rush that came and went between two looks, and of one that is still building up.
void SpareMemory::look(std::size_t connections, std::size_t buffered_bytes) {
  constexpr std::size_t bytes_of_a_connection = 16UL << 10U;  // with TLS
  constexpr std::size_t bytes_worth_a_trim = 1UL << 20U;
  constexpr long faults_worth_a_trim = 256;

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const long faults = usage.ru_minflt;
  const std::size_t held = connections * bytes_of_a_connection + buffered_bytes;
  most_held_ = std::max(most_held_, held);

  const bool is_growing = faults - std::exchange(faults_at_look_, faults) >= faults_worth_a_trim;
  const bool has_grown = faults - faults_at_trim_ >= faults_worth_a_trim;
  const bool has_ebbed = most_held_ - held >= std::max(held, bytes_worth_a_trim);
  if (is_growing || !(has_grown || has_ebbed)) return;
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  faults_at_trim_ = faults;
  most_held_ = held;
}

}  // namespace spillway::detail
