#include "net/io_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <future>

namespace spillway::detail {

void IoLoop::start(const std::function<void()>& on_thread_start, std::function<void()> after_pause) {
  on_thread_start_ = on_thread_start;
  after_pause_ = std::move(after_pause);
  const std::scoped_lock lock(driver_mutex_);
  add_thread();
  is_started_ = true;
  add_thread();
}

void IoLoop::add_thread() {
  threads_.emplace_back([this] {
    on_thread_start_();
    drive();
  });
}

void IoLoop::finish() {
  if (!std::exchange(is_started_, false)) return;
  std::promise<void> has_stopped;  // after which no thread is added
  const std::future<void> stopped = has_stopped.get_future();
  asio::post(context_, [&] {
    is_finished_ = true;
    context_.stop();
    has_stopped.set_value();
  });
  stopped.wait();
  for (std::thread& thread : threads_) thread.join();
  loop_.close_all();
  alarm_.cancel();
  context_.restart();
  context_.poll();  // what was posted holds its connection, which must go before the loop does
}

void IoLoop::drive() {
  const auto work = asio::make_work_guard(context_);
  std::unique_lock lock(driver_mutex_);
  while (!is_finished_) {
    run_context();
    if (const Callback call = std::exchange(blocking_call_, {}); call.target() != nullptr) {
      lock.unlock();
      call();
      asio::post(context_, [this, call] {
        if (call.target() == paused_for_) {
          end_pause();
        } else {
          --detached_calls_;
        }
      });
      lock.lock();
    }
  }
}

// Each connection catches its own exceptions. This is for the rest, such as a failure to allocate for a
// timer.
void IoLoop::run_context() try {
  context_.restart();
  context_.run();
} catch (...) {
  loop_.port().report_failure("an I/O thread", std::current_exception());
}

void IoLoop::run_blocking(Callback call) {
  paused_for_ = call.target();
  blocking_call_ = std::move(call);
  context_.stop();
}

void IoLoop::end_pause() {
  paused_for_ = nullptr;
  loop_.resume(after_pause_);
}

void IoLoop::detach_blocking(const RefCounted& target) {
  if (&target != paused_for_ || is_finished_) return;
  try {
    if (threads_.size() < detached_calls_ + 3) add_thread();
  } catch (...) {
    loop_.port().report_failure("starting an I/O thread", std::current_exception());
    return;
  }
  ++detached_calls_;
  paused_for_ = nullptr;
  asio::post(context_, [this] { end_pause(); });
}

bool IoLoop::can_detach() const {
  constexpr std::size_t most_detached_calls = 16;
  return detached_calls_ < most_detached_calls;
}

void IoLoop::request_turn() {
  asio::post(context_, [this] { loop_.turn(); });
}

void IoLoop::set_alarm(Instant when) {
  alarm_.expires_at(when);
  alarm_.async_wait([this](const ErrorCode& cancelled) {
    if (!cancelled) loop_.on_alarm();
  });
}

}  // namespace spillway::detail
