#include "net/io_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <future>

namespace spillway::detail {

IoLoop::IoLoop(Site& site) : loop_(site, *this) {}

void IoLoop::start(const std::function<void()>& on_thread_start, std::function<void()> after_caller_ran) {
  on_thread_start_ = on_thread_start;
  after_caller_ran_ = std::move(after_caller_ran);
  const std::scoped_lock baton(baton_);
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
  std::unique_lock baton(baton_);
  while (!is_finished_) {
    run_context();
    if (const Ref exchange = std::move(for_the_caller_)) {
      baton.unlock();
      Batch::run_on_caller(*exchange->route->pool, *exchange);
      asio::post(context_, [this, exchange] {
        if (exchange.get() == pausing_) {
          end_pause();
        } else {
          --streams_on_callers_;
        }
      });
      baton.lock();
    }
  }
}

// Each connection catches its own exceptions. This is for the rest, such as a failure to allocate for a
// timer.
void IoLoop::run_context() try {
  context_.restart();
  context_.run();
} catch (...) {
  loop_.site().log.write_failure("an I/O thread", std::current_exception());
}

void IoLoop::run_on_this_thread(Ref<Exchange> exchange) {
  pausing_ = exchange.get();
  for_the_caller_ = std::move(exchange);
  context_.stop();
}

void IoLoop::end_pause() {
  pausing_ = nullptr;
  loop_.resume(after_caller_ran_);
}

void IoLoop::leave_thread_to(const Exchange& exchange) {
  if (&exchange != pausing_ || is_finished_) return;
  try {
    if (threads_.size() < streams_on_callers_ + 3) add_thread();
  } catch (...) {
    loop_.site().log.write_failure("starting an I/O thread", std::current_exception());
    return;
  }
  ++streams_on_callers_;
  pausing_ = nullptr;
  asio::post(context_, [this] { end_pause(); });
}

bool IoLoop::can_spare_a_thread() const {
  constexpr std::size_t most_streams_on_callers = 16;
  return streams_on_callers_ < most_streams_on_callers;
}

void IoLoop::request_turn() {
  asio::post(context_, [this] {
    loop_.turn();
    begin_vigil();
  });
}

void IoLoop::expect_request() {
  vigil_.renew(Clock::now());
  begin_vigil();
}

// Never while a worker has a request of ours, since it may need this CPU.
void IoLoop::begin_vigil() {
  if (!loop_.awaits_a_pool() && vigil_.begin(Clock::now())) keep_vigil();
}

// While it has a handler to run, Asio looks at the sockets without sleeping.
void IoLoop::keep_vigil() {
  asio::post(context_, [this] {
    if (vigil_.goes_on(Clock::now(), loop_.awaits_a_pool())) keep_vigil();
  });
}

void IoLoop::set_alarm(Instant when) {
  alarm_.expires_at(when);
  alarm_.async_wait([this](const ErrorCode& cancelled) {
    if (!cancelled) loop_.on_alarm();
  });
}

}  // namespace spillway::detail
