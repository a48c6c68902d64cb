#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "connection.hpp"
#include "timeouts.hpp"

namespace spillway::detail {

// Deals with a shortage of the memory budget, among one loop's connections. It cuts off those that hold much
// and move little, and gives the room to those that wait for it, the nearest to their end first.
class Reclaimer {
 public:
  explicit Reclaimer(MemoryBudget& budget) : budget_(budget) {}

  // A connection has begun to wait for that.
  void notice(Wait wait, Instant now) {
    if (wait == Wait::memory) due_ = std::min(due_, now + short_interval);
    if (due_ == never && std::ranges::count(waits_for_client, wait) > 0) due_ = now + long_interval;
  }
  [[nodiscard]] Instant due() const { return due_; }
  void run(const Timeouts& timeouts, Instant now);
  void clear();

 private:
  static constexpr std::array waits_for_client{Wait::head, Wait::body, Wait::bulk, Wait::reader};
  static constexpr std::chrono::milliseconds short_interval{10};
  static constexpr std::chrono::milliseconds long_interval{100};

  struct Sample {
    Instant at;
    std::int64_t moved = 0;
  };
  // A connection that holds memory while it waits for its client.
  struct Holder {
    Holder(Connection& holder, const Sample& first)
        : connection(holder), older(first), newer(first), last_move(first), latest(first) {}

    void add(const Sample& sample);
    // Zero if it is not slow, or has not been watched for long enough to tell.
    [[nodiscard]] double seconds_left_if_slow() const;

    Ref<Connection> connection;
    Sample older;  // its pace is measured from here
    Sample newer;
    Sample last_move;
    Sample latest;
  };

  std::size_t sample_holders(const Timeouts& timeouts, Instant now);
  void cut_off_slow_holders();
  void serve_waiters(const Timeouts& timeouts);
  std::vector<Ref<Connection>> count_waiters(const Timeouts& timeouts);

  MemoryBudget& budget_;
  MemoryBudget::Waiting waiting_;  // this loop's part of the budget's sums
  std::map<const Connection*, Holder> holders_;
  Instant due_ = never;
};

}  // namespace spillway::detail
