#include "net/io_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>

namespace spillway::detail {

IoLoop::IoLoop(Site& site) : loop_(site, *this) {}

void IoLoop::start(const std::function<void()>& on_thread_start, std::function<void()> after_caller_ran) {
  after_caller_ran_ = std::move(after_caller_ran);
  for (std::thread& thread : threads_) {
    thread = std::thread([this, on_thread_start] {
      on_thread_start();
      drive();
    });
  }
}

void IoLoop::finish() {
  if (!threads_.front().joinable()) return;
  asio::post(context_, [this] {
    is_finished_ = true;
    context_.stop();
  });
  for (std::thread& thread : threads_) {
    if (thread.joinable()) thread.join();
  }
  loop_.close_all();
  alarm_.cancel();
  context_.restart();
  context_.poll();  // what was posted holds its connection, which must go before the loop does
}

void IoLoop::drive() {
  const auto work = asio::make_work_guard(context_);
  std::unique_lock baton(baton_);
  while (!is_finished_) {
    context_.restart();
    context_.run();
    if (const Ref exchange = std::move(for_the_caller_)) {
      baton.unlock();
      Batch::run_on_caller(*exchange->route->pool, *exchange);
      asio::post(context_, [this] { loop_.resume(after_caller_ran_); });
      baton.lock();
    }
  }
}

void IoLoop::run_on_this_thread(Ref<Exchange> exchange) {
  for_the_caller_ = std::move(exchange);
  context_.stop();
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
