#pragma once

#include <cstddef>

#include "scheduling/groups.hpp"

// A running task cannot be taken back. So the last few workers are kept from a group that holds many and is
// slow to return them, for as long as other groups may need one.
namespace spillway::detail {

// A group that has had no ticket for this long is no reason for a reserve.
inline constexpr std::chrono::seconds longest_disuse{60};

// A sixteenth. In a smaller pool it is one, and is kept only for a group that has lost tickets without it.
constexpr std::size_t reserve_of(std::size_t capacity) {
  if (capacity == unbounded || capacity < 4) return 0;
  return std::max<std::size_t>(capacity / 16, 1);
}

// For when no more than the reserve is free.
[[nodiscard]] bool is_kept_from_reserve(const Group& group, const Groups& groups, std::size_t capacity,
                                        Instant now);

}  // namespace spillway::detail
