#include "scheduling/cpu_limit.hpp"

#include <algorithm>
#include <cmath>

namespace spillway::detail {
namespace {

// Tasks of very different lengths do not wait for each other: the kernel's time slices serve them better.
bool are_comparable(const CpuProfile& left, const CpuProfile& right) {
  const double ratio = left.computing_seconds() / right.computing_seconds();
  return ratio > 1.0 / 3 && ratio < 3;
}

}  // namespace

bool cpus_have_room(const Group& group, const Groups& groups, std::size_t cpus, Instant now) {
  if (!group.cpu.computes()) return true;
  if (now < group.next_start && group.active >= cpus + group.stragglers) return false;
  // Of the number of tasks that want a CPU at any one moment.
  double mean = 0;
  double variance = 0;
  for (const std::uint16_t number : groups.in_use()) {
    const Group& other = groups[number];
    if (!other.cpu.computes() || !are_comparable(group.cpu, other.cpu)) continue;
    const auto tasks = static_cast<double>(other.active - std::min(other.stragglers, other.active));
    mean += tasks * other.cpu.demand();
    variance += tasks * other.cpu.demand() * (1 - other.cpu.demand());
  }
  // Tasks that also block need to be more, for the CPUs to stay busy. The quarter is for those that do not:
  // their demand is measured as a little under 1.
  return mean - 0.7 * std::sqrt(variance) < static_cast<double>(cpus) - 0.25;
}

void pace(Group& group, std::size_t cpus, Instant now) {
  // It is a quarter faster than the CPUs can go, and a start that comes late is made up for.
  const std::chrono::duration<double> seconds(0.8 * group.cpu.computing_seconds() /
                                              static_cast<double>(cpus));
  const auto interval = std::chrono::round<Duration>(seconds);
  group.next_start = std::clamp(group.next_start, now - interval, now) + interval;
}

double cpu_slowdown(const Groups& groups, std::size_t cpus) {
  double demand = 0;
  for (const std::uint16_t number : groups.in_use()) {
    demand += static_cast<double>(groups[number].active) * groups[number].cpu.demand();
  }
  return std::max(1.0, demand / static_cast<double>(cpus));
}

bool is_straggler(const Ticket& ticket, const Group& group, double slowdown, Instant now) {
  return ticket.started_at() != Instant{} &&
         in_seconds(now - ticket.started_at()) > 4 * slowdown * group.cpu.unloaded_seconds();
}

}  // namespace spillway::detail
