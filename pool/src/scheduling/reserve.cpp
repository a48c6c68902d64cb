#include "scheduling/reserve.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

// It has taken all that it holds, or a quarter of the workers, since it last returned one. A batch of quick
// tasks does that too, briefly.
bool is_stalled(const Group& group, std::size_t capacity, Instant now) {
  const MovingAverage& run_time = group.patience.run_time();
  const bool is_quick = !run_time.empty() && run_time.value() < 0.001;
  return group.starts_since_progress >= std::min(group.active, capacity / 4) &&
         (!is_quick || now - group.last_progress > 5ms);
}

// Others would have to wait noticeably for one of its workers.
bool is_slow(const Group& group) { return group.longest_gap > Group::noticeable_gap; }

}  // namespace

bool is_kept_from_reserve(const Group& group, const Groups& groups, std::size_t capacity, Instant now) {
  const std::size_t reserve = reserve_of(capacity);
  if (groups.in_use().size() < 2 || group.active < reserve) return false;
  const bool stalled = is_stalled(group, capacity, now);
  if (!stalled && !is_slow(group)) return false;

  // Workers given to a stalled group may be gone for good, so then even a rare user of the pool counts. It is
  // measured from the group's last progress, so that the reserve outlasts a stall of any length.
  const Instant since = group.last_progress - (stalled ? Duration(longest_disuse) : 2s);
  std::size_t contenders = 1;
  std::size_t least_active = unbounded;
  for (const std::uint16_t number : groups.in_use()) {
    const Group& other = groups[number];
    if (&other == &group || (other.last_arrival < since && other.waiting + other.active == 0)) continue;
    // Workers then come free all the time, and a reserve would only leave more of them to that group.
    if (other.active > group.active && !is_slow(other) && !is_stalled(other, capacity, now)) return false;
    ++contenders;
    const bool has_claim = capacity >= 16 || other.last_starved > group.last_progress - longest_disuse;
    if (has_claim) least_active = std::min(least_active, other.active);
  }
  const std::size_t share = (capacity - reserve) / contenders;
  return (stalled || group.active >= share) && least_active <= share && 2 * least_active < group.active;
}

}  // namespace spillway::detail
