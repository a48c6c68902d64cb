#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <spillway/task.hpp>

#include "request/exchange.hpp"
#include "request/router.hpp"

namespace spillway::detail {

// The call of a route's handler for one exchange, as a task for a pool. It posts what happens to the
// exchange's event loop, and keeps the request alive for a handler that runs on after the reply.
class HandlerTask final : public Task {
 public:
  HandlerTask(Exchange& exchange, const Route& route, std::vector<std::string> parameters);

  [[nodiscard]] const Exchange& exchange() const { return *exchange_; }
  [[nodiscard]] const Route& route() const { return route_; }
  // In the order of Route::parameters.
  [[nodiscard]] const std::vector<std::string>& parameters() const { return parameters_; }
  [[nodiscard]] const Request& request() const { return request_; }

  // For the handler.
  [[nodiscard]] bool pass_point_of_no_return();
  // For a route with no pool: runs the handler on the present thread, and posts nothing.
  void run_inline() noexcept;
  // For Policy::caller_runs.
  void run_on_caller() noexcept;

  // For the exchange, once the handler has returned or its stream has begun.
  [[nodiscard]] Response take_response() { return *std::move(response_); }
  [[nodiscard]] Charge take_charge() { return std::move(charge_); }
  [[nodiscard]] BodyChannel& channel() const { return *channel_; }

  std::optional<Duration> client_timeout;  // from X-Request-Timeout-Ms

 private:
  void run() override;
  void settle(const Verdict& verdict) noexcept override;
  void on_stop(Cause cause) noexcept override;
  void on_stop_withheld(Cause cause) noexcept override;
  bool keep_error(const std::exception_ptr& /*error*/) noexcept override { return is_error_expected_; }
  [[nodiscard]] std::string_view label() const noexcept override { return route_.label; }

  void wait_for_memory();
  void note_memory(std::size_t bytes) const;
  void call_handler();
  void charge_for_response();
  void produce_stream();

  // Has one of the members below called on the event loop.
  template <auto report>
  void post() noexcept {
    exchange_->loop().post(Callback::to<report>(*this));
  }
  void report_end() noexcept { exchange_->on_handler_done(verdict_); }
  void report_stop() noexcept;
  void report_overdue() noexcept { exchange_->on_handler_overdue(); }
  void report_stream_began() noexcept;
  void report_stream_data() noexcept { exchange_->on_stream_data(); }

  Ref<Exchange> exchange_;
  const Route& route_;
  std::vector<std::string> parameters_;
  Request request_{*this};

  std::optional<Response> response_;
  Charge charge_;
  std::unique_ptr<BodyChannel> channel_;
  Verdict verdict_{};
  Cause cause_of_stop_ = Cause::none;  // apart from the verdict, since on_stop() may overlap settle()
  bool is_error_expected_ = false;
  std::atomic<bool> is_past_no_return_ = false;
};

}  // namespace spillway::detail
