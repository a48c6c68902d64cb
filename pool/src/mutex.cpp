#include <spillway/detail/mutex.hpp>

#include <utility>

#include "os/futex.hpp"

namespace spillway::detail {
namespace {

// In pauses, of some tens of nanoseconds each.
constexpr std::uint32_t shortest_absence = 16;
constexpr std::uint32_t longest_absence = 1024;
// Sections follow each other this closely only while the lock stays in one core's cache.
constexpr std::uint32_t pace_of_a_run = 8;

constexpr int looks_before_sleeping = 8;

void stay_away(std::uint32_t pauses) noexcept {
  while (pauses-- > 0) relax_cpu();
  stop_speculation();  // or our next look is made early, and takes the cache line from the holder
}

}  // namespace

void Mutex::contend() noexcept {
  if (spinning_can_help()) {
    let_run_end();
    for (int look = 0; look < looks_before_sleeping; ++look) {
      if (state_.load(std::memory_order_relaxed) == free && take_if_free()) return;
      stay_away(shortest_absence);
    }
  }
  while (state_.exchange(slept_on, std::memory_order_acquire) != free) futex_wait(state_, slept_on, never);
}

void Mutex::let_run_end() const noexcept {
  std::uint32_t seen = sections_.load(std::memory_order_relaxed);
  for (std::uint32_t absence = shortest_absence; absence <= longest_absence; absence *= 2) {
    stay_away(absence);
    const std::uint32_t before = std::exchange(seen, sections_.load(std::memory_order_relaxed));
    if (seen - before < absence / pace_of_a_run) return;
  }
}

void Mutex::wake_one() noexcept { futex_wake(&state_, 1); }

}  // namespace spillway::detail
