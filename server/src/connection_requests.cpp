// A connection's way from the first byte of a request to the last of its reply.
#include "connection.hpp"
#include "http/problems.hpp"
#include "http/request_parser.hpp"
#include "loop.hpp"

namespace spillway::detail {

bool Connection::take_request() {
  if (writing_ || outbox_.size() > 2 * Outbox::small || delivery_) return false;
  switch (phase_) {
    case Phase::idle:
      return begin_request();
    case Phase::receiving:
      return receive();
    case Phase::received:
      return dispatch();
    default:
      return false;
  }
}

bool Connection::begin_request() {
  while (input_.view().starts_with("\r\n")) input_.consume(2);  // some clients send one after a body
  if (input_.empty() || input_.view() == "\r" || client_ == Client::unreachable) return false;
  exchange_ = make_ref<Exchange>(loop_, *this, peer_);
  parser_ = std::make_unique<RequestParser>(exchange_->message, loop_.site().options.max_header_bytes);
  phase_ = Phase::receiving;
  phase_began_at_ = loop_.now();
  restart_clock_ = true;
  had_last_call_ = false;
  return true;
}

bool Connection::receive() {
  if (!parser_->has_head() && must_wait_for_loop()) return false;
  switch (parser_->feed(input_)) {
    case RequestParser::Event::need_more:
      if (client_ == Client::sending) return false;
      refuse(problem({400, "incomplete_request", "the connection ended in the middle of the request"}));
      break;
    case RequestParser::Event::need_memory:
      bytes_wanted_ = input_.size();
      return false;
    case RequestParser::Event::head:
      screen();
      break;
    case RequestParser::Event::done:
      parser_.reset();
      phase_ = Phase::received;
      break;
    case RequestParser::Event::failed:
      refuse(problem(parser_->problem()));
      break;
  }
  return true;
}

void Connection::screen() {
  const Message& message = exchange_->message;
  const Site& site = loop_.site();
  loop_.identify(*exchange_);
  std::optional<Response> answer = site.screen(*exchange_);
  if (!answer) {
    parser_->limit_body(site.max_body_bytes(exchange_->route));
    note_declared(message.content_length);
    if (message.expects_continue && message.has_body()) outbox_.text() += continue_reply;
    return;
  }
  // Reading past an unwanted body saves the connection, which is worth it only for a small one.
  constexpr std::size_t most_to_skip = 16UL << 10U;
  const std::size_t skippable = std::min(most_to_skip, site.max_body_bytes(exchange_->route));
  if (message.has_body() &&
      (message.is_chunked || message.expects_continue || message.content_length > skippable)) {
    refuse(*std::move(answer));
  } else {
    exchange_->response = std::move(answer);
  }
}

bool Connection::dispatch() {
  Exchange& exchange = *exchange_;
  if (!exchange.response && client_ >= Client::left) {
    exchange.response = reply_for({.cause = Cause::abandoned});
  }
  if (!exchange.response && exchange.route->pool == nullptr) exchange.run_here();
  if (exchange.response) {
    reply_as_made();
    return true;
  }
  if (must_wait_for_loop()) return false;
  phase_ = Phase::working;
  loop_.offer(exchange);
  return true;
}

bool Connection::must_wait_for_loop() {
  if (loop_.is_paused() && !std::exchange(is_held_, true)) loop_.hold(*this);
  return loop_.is_paused();
}

void Connection::on_resume() {
  is_held_ = false;
  advance();
}

void Connection::hear(const News& news) {
  if (news.kind == News::Kind::stream_began) {
    begin_stream();
  } else if (news.kind == News::Kind::overdue) {
    exchange_->is_overdue = true;
  } else if (news.kind == News::Kind::stream_has_bytes) {
    stream_.has_bytes = true;
  } else if (phase_ == Phase::streaming) {
    stream_.outcome = news.verdict.outcome;
    stream_.has_bytes = true;  // if it was told to stop, its last write may not have been announced yet
  } else if (news.verdict.cause == Cause::none) {
    reply_as_made();
  } else {
    // Once a handler has been told to stop, what it made is not looked at: it may be half done.
    reply(reply_for(news.verdict), Charge(loop_.site().budget));
  }
}

// Replies to a request that has not been read to its end, after which nothing can be.
void Connection::refuse(Response response) {
  parser_.reset();
  exchange_->message.body.dissolve();
  // A read that is under way would keep the buffer until the client sent more.
  if (std::exchange(reading_, false)) transport_->cancel_read();
  exchange_->message.keep_alive = true;  // whatever it said, it may go on sending
  stays_open_ = false;
  reply(std::move(response), Charge(loop_.site().budget));
}

void Connection::reply_as_made() {
  reply(*std::move(exchange_->response), std::move(exchange_->reply_charge),
        exchange_->message.body.charged());
}

void Connection::reply(Response response, Charge charge, std::size_t request_bytes) {
  const bool has_body = send_head(response) == Framing::length && exchange_->message.method != Method::head;
  const std::string_view body = has_body ? std::as_const(response).body() : "";
  if (body.size() <= Outbox::small) {
    outbox_.text() += body;
    exchange_->record.is_complete = client_ != Client::unreachable;
    exchange_->record.bytes = exchange_->record.is_complete ? body.size() : 0;
    loop_.record(*exchange_);
  } else {
    // A handler's reply has been charged for, but not that of a check or of a hook.
    if (!response.is_borrowed()) charge.force(body.size());
    delivery_ = std::make_unique<Delivery>(exchange_, std::move(response), std::move(charge), request_bytes,
                                           bytes_written_ + outbox_.size());
    outbox_.add_body(delivery_->response.body());
  }
  end_exchange();
}

void Connection::end_delivery() {
  const std::unique_ptr<Delivery> delivery = std::move(delivery_);
  ReplyRecord& record = delivery->exchange->record;
  record.bytes = bytes_written_ - std::min(bytes_written_, delivery->body_starts_at);
  record.is_complete = record.bytes == delivery->response.body().size();
  loop_.record(*delivery->exchange);
}

Framing Connection::send_head(Response& response) {
  const Message& message = exchange_->message;
  // A hook that makes a new response of a problem loses the reason, which the metrics still want.
  ReplyRecord& record = exchange_->record;
  if (response.problem() != nullptr) record.reason = response.problem()->reason;
  loop_.site().finish(*exchange_, response);
  record.status = response.status();
  record.began = phase_began_at_;
  record.head_at = record.made_at = loop_.now();

  const Framing framing = framing_of(response, message.is_http_1_1);
  client_may_send_more_ = message.keep_alive || !input_.empty();
  stays_open_ = stays_open_ && message.keep_alive && !response.closes_connection() &&
                framing != Framing::until_close && client_ < Client::left && may_stay();
  Persistence persistence = message.is_http_1_1 ? Persistence::implied : Persistence::keep_alive;
  if (!stays_open_) persistence = Persistence::close;

  loop_.identify(*exchange_);  // if its head was never whole
  std::string& out = outbox_.text();
  const std::size_t start = out.size();
  append_head(out, response, framing, persistence, exchange_->id);
  if (std::exchange(has_probed_, false)) out.erase(start, 1);
  return framing;
}

// Whether the server wants the connection kept.
bool Connection::may_stay() {
  Site& site = loop_.site();
  if (site.draining.load(std::memory_order_relaxed)) {
    if (last_accepted_ == 0) last_accepted_ = bytes_read_;
    return bytes_read_ - input_.size() < last_accepted_ && input_.view() != "\r\n";
  }
  return !(input_.empty() && site.crowded.load(std::memory_order_relaxed) && site.crowded.exchange(false));
}

void Connection::end_exchange() {
  std::exchange(exchange_, {})->connection = nullptr;
  phase_ = stays_open_ ? Phase::idle : Phase::closing;
  if (!stays_open_) transport_->prepare_to_finish();
  if (!writing_) restart_clock_ = true;
}

void Connection::on_drain_expired() {
  if (phase_ != Phase::receiving && phase_ != Phase::received) return;
  refuse(reply_for({.cause = Cause::shut_down}));
  advance();
}

}  // namespace spillway::detail
