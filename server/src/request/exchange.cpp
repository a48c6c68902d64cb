#include "request/exchange.hpp"

#include "http/problems.hpp"
#include "request/dispatcher.hpp"
#include "request/handler_task.hpp"
#include "request/site.hpp"
#include "telemetry/recorder.hpp"

namespace spillway::detail {

Exchange::Exchange(const ExchangeContext& context, ReplyWriter& writer, const IpAddress& peer)
    : context_(context),
      writer_(writer),
      peer_(peer),
      message_(context.site.budget),
      reply_charge_(context.site.budget),
      began_at_(context.loop.now()) {}

Exchange::~Exchange() = default;

RequestListener::BodyRule Exchange::on_head() {
  id_ = context_.recorder.id_for(message_);
  reply_ = site().admit(*this);
  return {.max_bytes = site().max_body_bytes(task_ ? &task_->route() : nullptr), .is_wanted = !reply_};
}

HandlerTask& Exchange::make_task(const Route& route, std::vector<std::string> parameters) {
  task_ = make_ref<HandlerTask>(*this, route, std::move(parameters));
  return *task_;
}

void Exchange::on_end() {
  if (reply_) {
    send_reply({});
  } else if (has_client_left_) {
    reply_with(reply_for({.cause = Cause::abandoned}));
  } else if (task_->route().pool == nullptr) {
    task_->run_inline();
    reply_with_result();
  } else {
    set_deadline();
    state_ = State::running;
    context_.dispatcher.submit(*task_);
  }
}

// The client's own timeout can shorten the deadline. A route's timeout replaces that of the pool.
void Exchange::set_deadline() {
  const Instant now = loop().now();
  const Instant clients = task_->client_timeout ? after(now, *task_->client_timeout) : never;
  if (const std::optional<Duration>& timeout = task_->route().options.timeout) {
    task_->override_deadline(std::min(clients, expiry(now, *timeout)));
  } else {
    task_->set_deadline(clients);
  }
}

void Exchange::on_client_left() {
  has_client_left_ = true;
  if (state_ == State::running || state_ == State::streaming) Dispatcher::abandon(*task_);
}

bool Exchange::on_drain() {
  if (state_ != State::streaming || !reply_->is_endless()) return false;
  is_ended_by_drain_ = Dispatcher::cancel(*task_);
  return true;
}

template <class Action>
void Exchange::write(Action action) noexcept {
  writer_.schedule_write();
  try {
    action();
  } catch (...) {
    writer_.fail(std::current_exception());
  }
}

void Exchange::on_handler_done(const Verdict& verdict) noexcept {
  if (state_ == State::running) {
    // What a handler has made after it was told to stop is not looked at, since it may be half done.
    write([&] { verdict.cause == Cause::none ? reply_with_result() : reply_with(reply_for(verdict)); });
  } else if (state_ == State::streaming) {
    state_ = State::replying;
    write([&] {
      writer_.end_body(verdict.outcome == Outcome::completed || verdict.outcome == Outcome::caller_ran ||
                       (is_ended_by_drain_ && !task_->channel().is_in_mid_write()));
    });
  }
}

void Exchange::on_handler_overdue() noexcept {
  if (state_ != State::running) return;
  write([this] {
    grace_timer_ = std::make_unique<Timer>(loop(), [this] {
      const Ref self(*this);
      self->write([&self] { self->reply_with(outcome_unknown_reply()); });
    });
    grace_timer_->set(loop().now() + outcome_grace);
  });
}

bool Exchange::on_stream_began() noexcept {
  if (state_ != State::running) return false;
  write([this] {
    reply_ = task_->take_response();
    is_stream_ = true;
    // A departure has not stopped a handler that was past its point of no return.
    if (has_client_left_) Dispatcher::abandon(*task_);
    send_reply({.channel = &task_->channel()});
  });
  return true;
}

void Exchange::on_stream_data() noexcept {
  if (state_ == State::streaming) write([this] { writer_.resume_body(); });
}

void Exchange::reply_with(Response reply) {
  reply_ = std::move(reply);
  send_reply({});
}

void Exchange::reply_with_result() {
  reply_ = task_->take_response();
  reply_charge_ = task_->take_charge();
  send_reply({.charged = message_.body.charged()});  // which a borrowed reply may still point into
}

void Exchange::send_reply(Body body) {
  grace_timer_.reset();
  Response& reply = *reply_;
  // A hook that makes a new response of a problem loses the reason, which the metrics still want.
  if (reply.problem() != nullptr) reason_ = reply.problem()->reason;
  site().finish(*this, reply);
  if (id_.empty()) id_ = context_.recorder.id_for(message_);  // its head may never have been whole
  body.bytes = std::as_const(reply).body();
  if (!reply.is_borrowed()) reply_charge_.force(body.bytes.size());
  body.charged += reply_charge_.size();
  replied_at_ = loop().now();
  state_ = is_stream_ ? State::streaming : State::replying;
  writer_.send(reply, id_, body);
}

// The record comes last, so that the exchange ends even if that throws.
void Exchange::on_finished(std::uint64_t body_bytes_sent, bool is_complete) {
  const State before = std::exchange(state_, State::finished);
  const Ref task = std::move(task_);
  grace_timer_.reset();
  reply_charge_.release();
  if (before == State::running || before == State::streaming) Dispatcher::cancel(*task);
  if (before == State::streaming || before == State::replying)
    record(task.get(), body_bytes_sent, is_complete);
  reply_.reset();
}

void Exchange::record(const HandlerTask* task, std::uint64_t body_bytes_sent, bool is_complete) {
  RequestRecord record{.id = id_,
                       .peer = peer_,
                       .method = message_.method,
                       .path = message_.path,
                       .status = reply_->status(),
                       .reason = reason_,
                       .body_bytes_sent = body_bytes_sent,
                       .is_complete = is_complete,
                       .began_at = began_at_,
                       .replied_at = replied_at_,
                       .made_at = is_stream_ ? loop().now() : replied_at_};
  if (!is_complete && reason_.empty()) record.reason = "incomplete";
  if (task != nullptr) {
    record.route_index = task->route().index;
    record.route_pattern = task->route().pattern;
    record.queued_at = task->submitted_at();
    record.started_at = task->started_at();
  }
  if (context_.recorder.has_access_log() && !site().options.trusted_proxies.empty()) {
    record.client = site().clients.address_of(peer_, message_);
  }
  context_.recorder.record(record);
}

}  // namespace spillway::detail
