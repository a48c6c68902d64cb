#pragma once

#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "net/asio.hpp"
#include "net/event_loop.hpp"
#include "net/poller.hpp"

namespace spillway::detail {

// Drives an EventLoop with Asio. It has two threads, of which one drives and the other stands by. For a
// blocking call the driver hands over to the other, so replies and timeouts never wait for that call. If the
// call is detached, a further thread is started to stand by.
class IoLoop final : EventLoop::Driver {
 public:
  IoLoop(PortState& port, const ServerOptions& options) : loop_(port, options, *this) {}

  // `after_pause` is called on the loop when a pause has ended.
  void start(const std::function<void()>& on_thread_start, std::function<void()> after_pause);
  // Ends the threads and closes every connection. No other thread may post to the loop any more.
  void finish();

  [[nodiscard]] Poller& poller() { return poller_; }
  [[nodiscard]] EventLoop& loop() { return loop_; }
  [[nodiscard]] IoExecutor executor() { return context_.get_executor(); }

 private:
  Instant read_clock() override { return Clock::now(); }
  void request_turn() override;
  void set_alarm(Instant when) override;
  void run_blocking(Callback call) override;
  void detach_blocking(const RefCounted& target) override;
  [[nodiscard]] bool can_detach() const override;

  void add_thread();
  void drive();
  void run_context();
  void end_pause();

  // Other threads only post to it, so sockets and timers need no locks.
  asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  AsioTimer alarm_{context_};
  Poller poller_{context_.get_executor()};
  EventLoop loop_;
  std::function<void()> on_thread_start_;
  std::function<void()> after_pause_;

  std::mutex driver_mutex_;  // held by the thread that drives
  Callback blocking_call_;   // for that thread to make next
  const RefCounted* paused_for_ = nullptr;
  std::size_t detached_calls_ = 0;
  bool is_started_ = false;
  bool is_finished_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace spillway::detail
