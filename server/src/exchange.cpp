#include "exchange.hpp"

#include <spillway/executor.hpp>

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

void Exchange::run() {
  call_handler();
  const bool streams = response->producer() && message.method != Method::head &&
                       framing_of(*response, message.is_http_1_1) != Framing::no_body;
  if (streams) {
    produce_stream();
  } else {
    charge_for_reply();
  }
}

// Leaves a response in any case. Throws if the task is to count as failed.
void Exchange::call_handler() {
  try {
    response.emplace(route->handler(request));
  } catch (...) {
    response = loop_.site().reply_to(std::current_exception());
    error_needs_no_report_ = response.has_value();
    if (!response) response = handler_failed_reply();
    if (response->status() >= 500) throw;
  }
}

// The reply takes over the body's share, so that one which is no larger always fits.
void Exchange::charge_for_reply() {
  if (response->is_borrowed()) return;  // perhaps from the body, which keeps its own share
  reply_charge = message.body.dissolve();
  if (message.method == Method::head || reply_charge.resize(response->body().size())) return;
  const std::string size = std::to_string(response->body().size());
  response = too_large_reply();
  reply_charge.release();
  throw std::runtime_error("its reply of " + size + " bytes would go over max-buffered-bytes");
}

void Exchange::produce_stream() {
  if (!route->pool->make_open_ended(*this)) return;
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

}  // namespace spillway::detail
