#include "exchange.hpp"

#include <spillway/executor.hpp>
#include <spillway/this_thread.hpp>

#include "http/handler_memory.hpp"
#include "http/problems.hpp"
#include "http/reply_format.hpp"
#include "loop.hpp"

namespace spillway::detail {

Exchange::Exchange(Loop& loop, Connection& asker, const IpAddress& address)
    : connection(&asker),
      peer(address),
      message(loop.site().budget),
      reply_charge(loop.site().budget),
      loop_(loop) {}

const Site& Exchange::site() const { return loop_.site(); }

void Exchange::start_clock(Instant now) {
  const Instant clients = patience ? after(now, *patience) : never;
  if (const std::optional<Duration>& timeout = route->options.timeout) {
    override_deadline(std::min(clients, expiry(now, *timeout)));
  } else {
    set_deadline(clients);
  }
}

bool Exchange::pass_point_of_no_return() {
  if (started_at() == Instant{} || channel) {
    throw std::logic_error("point_of_no_return is for a handler, not for a check or a stream");
  }
  return is_past_no_return_ = route->pool->make_unstoppable(*this);
}

void Exchange::run() {
  if (route->history->has_used_much_memory && route->pool != nullptr) wait_out_overdraft();
  call_handler();
  const bool streams = response->producer() && message.method != Method::head &&
                       framing_of(*response, message.is_http_1_1) != Framing::no_body;
  if (streams) {
    produce_stream();
  } else {
    charge_for_reply();
  }
}

// What a handler makes is never refused, so the only way to bound it is not to start. The wait is short:
// those who hold the memory either finish or are cut off.
void Exchange::wait_out_overdraft() {
  MemoryBudget& budget = loop_.site().budget;
  if (!budget.is_overdrawn()) return;
  constexpr MemoryBudget::Waiting one{.wanted = 1};
  const std::stop_token stop = stop_token();
  budget.change_waiting({}, one);
  while (budget.is_overdrawn() && this_thread::sleep_for(std::chrono::milliseconds(2), stop)) {
  }
  budget.change_waiting(one, {});
  if (!stop.stop_requested()) return;
  error_needs_no_report_ = true;
  throw Stopped("the request was told to stop while it waited for memory");
}

// A full queue of requests that each use less than this cannot overdraw the budget by more than its size.
void Exchange::note_memory(std::size_t bytes) const {
  if (bytes > std::max(site().budget.limit() / 1024, Charge::most_small_bytes)) {
    route->history->has_used_much_memory = true;
  }
}

// Leaves a response in any case. Throws if the task is to count as failed.
void Exchange::call_handler() {
  const HandlerMemory memory(loop_.site().budget);
  try {
    response.emplace(route->handler(request));
    note_memory(memory.size());
  } catch (...) {
    note_memory(memory.size());
    response = loop_.site().reply_to(std::current_exception());
    error_needs_no_report_ = response.has_value();
    if (!response) response = handler_failed_reply();
    if (is_past_no_return_ && response->status() == 504) response = outcome_unknown_reply();
    if (response->status() >= 500) throw;
  }
}

void Exchange::charge_for_reply() {
  if (response->is_borrowed()) return;  // perhaps from the body, which keeps its own share
  reply_charge = message.body.dissolve();
  reply_charge.force(response->body().size());
  note_memory(reply_charge.size());
}

void Exchange::produce_stream() {
  if (!route->pool->make_open_ended(*this)) return;
  if (!route->history->has_streamed) route->history->has_streamed = true;
  channel = std::make_unique<StreamChannel>(
      stop_token(), [this] { loop_.tell(*this, {.kind = News::Kind::stream_has_bytes}); });
  // The connection is about to take over the response, for the head.
  const Response::Producer producer = response->swap_producer([](Stream&) {});
  loop_.tell(*this, {.kind = News::Kind::stream_began});
  try {
    Stream stream(*channel);
    producer(stream);
  } catch (const Stopped&) {
    error_needs_no_report_ = true;
    throw;
  }
}

void Exchange::run_here() noexcept {
  try {
    run();
  } catch (...) {
    if (!error_needs_no_report_) loop_.site().log.write_failure(label(), std::current_exception());
  }
}

void Exchange::settle(const Verdict& verdict) noexcept { loop_.tell(*this, {.verdict = verdict}); }

void Exchange::on_stop(Cause cause) noexcept {
  loop_.tell(*this, {.verdict = {.outcome = Outcome::cancelled, .cause = cause, .started = true}});
}

void Exchange::on_stop_withheld(Cause /*cause*/) noexcept {
  loop_.site().outcomes_due = Clock::now() + outcome_grace;
  loop_.tell(*this, {.kind = News::Kind::overdue});
}

}  // namespace spillway::detail
