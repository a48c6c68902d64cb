#include <spillway/detail/event.hpp>

#include <algorithm>
#include <climits>

#include "os/futex.hpp"

namespace spillway::detail {

void Event::set() noexcept {
  std::atomic<std::uint32_t>* const word = &state_;
  if (word->exchange(raised, std::memory_order_release) == slept_on) futex_wake(word, INT_MAX);
}

bool Event::wait_until(Instant deadline) noexcept {
  std::uint32_t expected = clear;
  state_.compare_exchange_strong(expected, slept_on, std::memory_order_relaxed);
  while (!is_set()) {
    if (!futex_wait(state_, slept_on, deadline)) return is_set();
  }
  return true;
}

void Event::spin_briefly() const noexcept {
  constexpr int looks = 1000;  // about as long as it takes to sleep and be woken
  constexpr int most_skips = 256;
  static thread_local int skips_left = 0;
  static thread_local int next_skips = 0;

  if (is_set() || !spinning_can_help()) return;
  if (skips_left > 0) {
    --skips_left;
    return;
  }
  for (int look = 0; look < looks; ++look) {
    if (is_set()) {
      next_skips = 0;
      return;
    }
    relax_cpu();
  }
  skips_left = next_skips;
  next_skips = std::min(2 * next_skips + 1, most_skips);
}

}  // namespace spillway::detail
