#include "net/stop_requests.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>

#include "net/asio.hpp"

namespace spillway::detail {

struct StopRequests::State {
  asio::io_context context{1};
  asio::executor_work_guard<IoExecutor> work{context.get_executor()};
  std::optional<asio::basic_signal_set<IoExecutor>> signals;
  int count = 0;

  void await_signal() {
    signals->async_wait([this](const ErrorCode& cancelled, int) {
      if (cancelled || !signals) return;
      ++count;
      await_signal();
    });
  }
};

StopRequests::StopRequests() : state_(std::make_unique<State>()) {}
StopRequests::~StopRequests() = default;

void StopRequests::listen_for_signals() {
  state_->signals.emplace(state_->context, SIGINT, SIGTERM);
  state_->await_signal();
}

void StopRequests::stop_listening() { state_->signals.reset(); }

void StopRequests::request() {
  asio::post(state_->context, [this] { state_->count = std::max(state_->count, 1); });
}

bool StopRequests::wait_for(int count, Instant deadline) {
  while (state_->count < count && Clock::now() < deadline) state_->context.run_one_until(deadline);
  return state_->count >= count;
}

}  // namespace spillway::detail
