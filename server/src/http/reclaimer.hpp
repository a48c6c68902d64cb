#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "http/memory_budget.hpp"
#include "net/event_loop.hpp"

namespace spillway::detail {

class Session;

// Deals with a shortage of the memory budget, among one loop's connections. It cuts off those that hold much
// and move little, and gives the room to those that wait for it, the nearest to their end first.
class Reclaimer {
 public:
  Reclaimer(EventLoop& loop, MemoryBudget& budget);
  ~Reclaimer();
  Reclaimer(const Reclaimer&) = delete;
  Reclaimer& operator=(const Reclaimer&) = delete;

  // A session has begun to wait for that.
  void on_wait_began(Wait wait) {
    if (wait == Wait::memory) timer_.set(std::min(timer_.due(), loop_.now() + short_interval));
    if (timer_.due() == never && std::ranges::count(waits_for_client, wait) > 0) {
      timer_.set(loop_.now() + long_interval);
    }
  }

 private:
  static constexpr std::array waits_for_client{Wait::head, Wait::body, Wait::reader};
  static constexpr std::chrono::milliseconds short_interval{10};
  static constexpr std::chrono::milliseconds long_interval{100};

  struct Sample {
    Instant at;
    std::int64_t moved = 0;
  };
  // A session that holds memory while it waits for its client.
  struct Holder {
    Holder(Session& holder, const Sample& first);

    void add(const Sample& sample);
    // Zero if it is not slow, or has not been watched for long enough to tell.
    [[nodiscard]] double seconds_left_if_slow() const;

    Ref<Session> session;
    Sample older;  // its pace is measured from here
    Sample newer;
    Sample last_move;
    Sample latest;
  };

  void run(const Timeouts& timeouts, Instant now);
  std::size_t sample_holders(const Timeouts& timeouts, Instant now);
  void cut_off_slow_holders();
  void serve_waiters(const Timeouts& timeouts);
  std::vector<Ref<Session>> count_waiters(const Timeouts& timeouts);

  EventLoop& loop_;
  MemoryBudget& budget_;
  MemoryBudget::Waiting waiting_;  // this loop's part of the budget's sums
  std::map<const Session*, Holder> holders_;
  Timer timer_;
};

}  // namespace spillway::detail
