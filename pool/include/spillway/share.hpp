#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include <spillway/enum_names.hpp>

namespace spillway {

// In an overload the highest is served first, and the lowest is shed first.
enum class Priority : std::uint8_t { low, normal, high };

template <>
inline constexpr auto enum_names<Priority> = std::to_array<std::string_view>({"low", "normal", "high"});

// Whose share of a pool a task uses. An overloaded pool divides its workers among groups, each group's part
// among keys, and each key's part among subkeys.
struct Share {
  std::uint64_t key = 0;     // Who asked, such as a client or a tenant. A task with 0 is never displaced.
  std::uint32_t subkey = 0;  // A name that cannot be trusted: inventing more of them gains the key nothing.
  std::uint16_t group = 0;   // The kind of work, such as a route. Number them from 0: each has statistics.
  Priority priority = Priority::normal;

  bool operator==(const Share&) const = default;
};

// The key for a name. It is never 0.
inline std::uint64_t key_of(std::string_view name) {
  return std::max<std::uint64_t>(std::hash<std::string_view>()(name), 1);
}

}  // namespace spillway
