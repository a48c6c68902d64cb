#pragma once

#include <cstddef>

#include <spillway/detail/ticket.hpp>

#include "scheduling/groups.hpp"

// Tasks that share a CPU all end late. In an overload, a task therefore starts only if the CPUs have room for
// it, and the others wait in the queue, where its order can help them.
namespace spillway::detail {

// Always true for a group whose tasks hardly compute.
[[nodiscard]] bool cpus_have_room(const Group& group, const Groups& groups, std::size_t cpus, Instant now);

// After a start, sets the earliest time for the group's next. Tasks that compute and then block would
// otherwise fall into step, and leave the CPUs idle while they all block.
void pace(Group& group, std::size_t cpus, Instant now);

// How many times longer than usual a task takes, because of the others that are active.
[[nodiscard]] double cpu_slowdown(const Groups& groups, std::size_t cpus);

// A task that has run for far longer than its group's usually do. It no longer counts against the CPUs, or it
// would hold up all the short ones behind it.
[[nodiscard]] bool is_straggler(const Ticket& ticket, const Group& group, double slowdown, Instant now);

}  // namespace spillway::detail
