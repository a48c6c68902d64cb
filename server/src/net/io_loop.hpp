#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "loop.hpp"
#include "net/asio.hpp"
#include "net/poller.hpp"
#include "net/vigil.hpp"

namespace spillway::detail {

// Drives a Loop with Asio. It has two threads, of which one drives and the other stands by: under caller-runs
// the driver leaves to run its request, and so replies, deadlines and departures never wait for a handler.
// If that request turns into a stream, another thread is started to stand by.
class IoLoop final : Loop::Driver {
 public:
  explicit IoLoop(Site& site);

  // `after_caller_ran` is called on the loop when a pause has ended.
  void start(const std::function<void()>& on_thread_start, std::function<void()> after_caller_ran);
  // Ends the threads and closes every connection. No pool may still hold an exchange of this loop.
  void finish();

  // After a new connection, whose request is usually right behind it. On the loop's thread.
  void expect_request();

  [[nodiscard]] Poller& poller() { return poller_; }
  [[nodiscard]] Loop& loop() { return loop_; }
  [[nodiscard]] IoExecutor executor() { return context_.get_executor(); }

 private:
  Instant read_clock() override { return Clock::now(); }
  void request_turn() override;
  void set_alarm(Instant when) override;
  void run_on_this_thread(Ref<Exchange> exchange) override;
  void leave_thread_to(const Exchange& exchange) override;
  [[nodiscard]] bool can_spare_a_thread() const override;

  void add_thread();
  void drive();
  void run_context();
  void end_pause();
  void begin_vigil();
  void keep_vigil();

  // Other threads only post to it, so sockets and timers need no locks.
  asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  Timer alarm_{context_};
  Poller poller_{context_.get_executor()};
  Loop loop_;
  Vigil vigil_;
  std::function<void()> on_thread_start_;
  std::function<void()> after_caller_ran_;

  std::mutex baton_;  // held by the thread that drives
  Ref<Exchange> for_the_caller_;
  const Exchange* pausing_ = nullptr;  // the one on a caller that the loop is paused for
  std::size_t streams_on_callers_ = 0;
  bool is_started_ = false;
  bool is_finished_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace spillway::detail
