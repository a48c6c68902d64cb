#pragma once

#include <cstddef>
#include <cstdint>

#include <spillway/enum_names.hpp>

namespace spillway {

// The ways in which an overload costs a task its result.
enum class Loss : std::uint8_t {
  refused,    // the queue was full, and the policy dropped it
  displaced,  // it was queued, and made room for a task whose group or key had less
  expired,    // its time ran out, while it waited or while it ran
  abandoned,  // its owner gave up, while it waited or while it ran
};

template <>
inline constexpr auto enum_names<Loss> =
    std::to_array<std::string_view>({"refused", "displaced", "expired", "abandoned"});

// What the tasks of one Share::group have had of a pool or a downstream.
struct GroupStats {
  std::uint16_t group = 0;
  std::size_t active = 0;
  double busy_seconds = 0;  // for which they held workers or places, those that still do included
  Tally<Loss> losses;

  GroupStats& operator+=(const GroupStats& other) {
    active += other.active;
    busy_seconds += other.busy_seconds;
    for (std::size_t loss = 0; loss < losses.counts.size(); ++loss)
      losses.counts[loss] += other.losses.counts[loss];
    return *this;
  }
};

}  // namespace spillway
