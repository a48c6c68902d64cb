#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <spillway/group_stats.hpp>

#include "scheduling/cpu_profile.hpp"
#include "scheduling/goodput_limit.hpp"
#include "scheduling/patience.hpp"

namespace spillway::detail {

// What has been learnt about the tickets of one Share::group.
struct Group {
  static constexpr std::chrono::milliseconds noticeable_gap{30};

  std::size_t waiting = 0;
  std::size_t active = 0;
  bool has_been_used = false;
  bool is_listed = false;  // in Groups::in_use()
  Instant last_arrival;

  // For the reserve.
  Instant last_progress;  // when a ticket last ended, or the group became active
  std::size_t starts_since_progress = 0;
  Duration longest_gap{};  // of late, without progress
  Instant last_starved;    // when a ticket was last lost from the queue

  Patience patience;
  double busy_seconds = 0;
  Tally<Loss> losses;

  // For the automatic limit.
  Instant next_sample;
  Instant next_start;
  CpuProfile cpu;
  std::size_t stragglers = 0;  // active tasks that have run for far longer than is usual
  std::size_t blocked = 0;     // active tasks that wait for a downstream place
  std::size_t downstream_limit = unbounded;
  GoodputLimit goodput;

  void note_start(Instant now) {
    if (active++ == 0) last_progress = now;
    ++starts_since_progress;
  }

  void note_end(Instant now) {
    // A gap is remembered for a few rounds of the active tickets, because those often end in waves.
    if (longest_gap > noticeable_gap) longest_gap -= longest_gap / static_cast<Duration::rep>(2 * active);
    longest_gap = std::max(longest_gap, now - last_progress);
    --active;
    last_progress = now;
    starts_since_progress = 0;
  }
};

// The groups of one pool, by their numbers.
class Groups {
 public:
  // Must come before anything else is asked about that group.
  void note_arrival(std::uint16_t number, Instant now) {
    if (number >= all_.size() || !all_[number].is_listed) list(number);
    all_[number].last_arrival = now;
  }

  [[nodiscard]] Group& operator[](std::size_t number) { return all_[number]; }
  [[nodiscard]] const Group& operator[](std::size_t number) const { return all_[number]; }
  [[nodiscard]] std::size_t size() const { return all_.size(); }

  // The numbers of those that have had a ticket, less those that were forgotten since.
  [[nodiscard]] const std::vector<std::uint16_t>& in_use() const { return in_use_; }
  void forget_unused_since(Instant time) {
    std::erase_if(in_use_, [&](std::uint16_t number) {
      Group& group = all_[number];
      group.is_listed = group.waiting + group.active > 0 || group.last_arrival >= time;
      return !group.is_listed;
    });
  }

 private:
  [[gnu::noinline]] void list(std::uint16_t number) {
    if (number >= all_.size()) all_.resize(number + 1UL);
    in_use_.push_back(number);
    all_[number].has_been_used = all_[number].is_listed = true;
  }

  std::vector<Group> all_;
  std::vector<std::uint16_t> in_use_;
};

}  // namespace spillway::detail
