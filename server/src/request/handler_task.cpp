#include "request/handler_task.hpp"

#include <spillway/this_thread.hpp>

#include "http/handler_memory.hpp"
#include "http/problems.hpp"
#include "http/status.hpp"
#include "request/dispatcher.hpp"
#include "request/site.hpp"

namespace spillway::detail {

HandlerTask::HandlerTask(Exchange& exchange, const Route& route, std::vector<std::string> parameters)
    : exchange_(exchange),
      route_(route),
      parameters_(std::move(parameters)),
      charge_(exchange.site().budget) {}

bool HandlerTask::pass_point_of_no_return() {
  if (started_at() == Instant{} || channel_) {
    throw std::logic_error("point_of_no_return is for a handler, not for a check or a stream");
  }
  return is_past_no_return_ = Dispatcher::make_unstoppable(*this);
}

void HandlerTask::run() {
  if (route_.history->has_used_much_memory && route_.pool != nullptr) wait_for_memory();
  call_handler();
  if (response_->producer() && exchange_->message().method != Method::head &&
      status_allows_body(response_->status())) {
    produce_stream();
  } else {
    charge_for_response();
  }
}

void HandlerTask::run_inline() noexcept {
  try {
    run();
  } catch (...) {
    if (!is_error_expected_) exchange_->site().log.write_failure(label(), std::current_exception());
  }
}

void HandlerTask::run_on_caller() noexcept { Dispatcher::run_on_caller(*this); }

// What a handler makes is never refused, so the only way to bound it is not to start. The wait is short:
// those who hold the memory either finish or are cut off.
void HandlerTask::wait_for_memory() {
  MemoryBudget& budget = exchange_->site().budget;
  if (!budget.is_overdrawn()) return;
  constexpr MemoryBudget::Waiting one{.wanted = 1};
  const std::stop_token stop = stop_token();
  budget.change_waiting({}, one);
  while (budget.is_overdrawn() && this_thread::sleep_for(std::chrono::milliseconds(2), stop)) {
  }
  budget.change_waiting(one, {});
  if (!stop.stop_requested()) return;
  is_error_expected_ = true;
  throw Stopped("the request was told to stop while it waited for memory");
}

// A full queue of requests that each use less than this cannot overdraw the budget by more than its size.
void HandlerTask::note_memory(std::size_t bytes) const {
  if (bytes > std::max(exchange_->site().budget.limit() / 1024, Charge::most_small_bytes)) {
    route_.history->has_used_much_memory = true;
  }
}

// Leaves a response in any case. Throws if the task is to count as failed.
void HandlerTask::call_handler() {
  Site& site = exchange_->site();
  const HandlerMemory memory(site.budget);
  try {
    response_.emplace(route_.handler(request_));
    note_memory(memory.size());
  } catch (...) {
    note_memory(memory.size());
    response_ = site.reply_to(std::current_exception());
    is_error_expected_ = response_.has_value();
    if (!response_) response_ = handler_failed_reply();
    if (is_past_no_return_ && response_->status() == 504) response_ = outcome_unknown_reply();
    if (response_->status() >= 500) throw;
  }
}

// The response takes over the charge of the request's body, unless it may point into that body.
void HandlerTask::charge_for_response() {
  if (response_->is_borrowed()) return;
  charge_ = exchange_->message().body.release_storage();
  charge_.force(response_->body().size());
  note_memory(charge_.size());
}

void HandlerTask::produce_stream() {
  if (!Dispatcher::make_open_ended(*this)) return;
  if (!route_.history->has_streamed) route_.history->has_streamed = true;
  channel_ =
      std::make_unique<BodyChannel>(stop_token(), [this] { post<&HandlerTask::report_stream_data>(); });
  // The exchange is about to take the response, for its status and headers.
  const Response::Producer producer = response_->swap_producer([](Stream&) {});
  post<&HandlerTask::report_stream_began>();
  try {
    Stream stream(*channel_);
    producer(stream);
  } catch (const Stopped&) {
    is_error_expected_ = true;
    throw;
  }
}

// A stream may last for ever, so it must not keep its loop paused.
void HandlerTask::report_stream_began() noexcept {
  exchange_->loop().detach_blocking(*this);
  if (!exchange_->on_stream_began()) Dispatcher::cancel(*this);
}

void HandlerTask::settle(const Verdict& verdict) noexcept {
  verdict_ = verdict;
  post<&HandlerTask::report_end>();
}

// The client has its reply at once, without waiting for the handler to obey.
void HandlerTask::on_stop(Cause cause) noexcept {
  cause_of_stop_ = cause;
  post<&HandlerTask::report_stop>();
}

void HandlerTask::report_stop() noexcept {
  exchange_->on_handler_done({.outcome = Outcome::cancelled, .cause = cause_of_stop_, .started = true});
}

void HandlerTask::on_stop_withheld(Cause /*cause*/) noexcept {
  exchange_->site().outcomes_due = Clock::now() + outcome_grace;
  post<&HandlerTask::report_overdue>();
}

}  // namespace spillway::detail
