#pragma once

#include <functional>
#include <utility>

#include <spillway/clock.hpp>
#include <spillway/detail/intrusive_list.hpp>

namespace spillway::detail {

class EventLoop;

// Calls a function on an event loop at a given time. For that loop's thread. A loop looks at all of its
// timers at each alarm, so they must be few: connections use Timeouts instead.
class Timer : public ListNode {
 public:
  // `action` may destroy the timer, as the last thing that it does.
  Timer(EventLoop& loop, std::function<void()> action) : loop_(loop), action_(std::move(action)) {}
  ~Timer() { cancel(); }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  // Replaces any earlier time. `never` cancels the timer.
  void set(Instant when);
  void cancel() noexcept;
  [[nodiscard]] Instant due() const { return due_; }

 private:
  friend EventLoop;

  EventLoop& loop_;
  std::function<void()> action_;
  Instant due_ = never;
};

}  // namespace spillway::detail
