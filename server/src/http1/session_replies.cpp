// From a reply to the bytes that a session writes.
#include <algorithm>

#include "http1/request_parser.hpp"
#include "http1/session.hpp"
#include "net/event_loop.hpp"

namespace spillway::detail {

void Http1Session::schedule_write() { loop().advance_later(*this); }

void Http1Session::send(const Response& head, std::string_view request_id, const Body& body) {
  const Framing framing = write_head(head, request_id);
  if (body.channel != nullptr) {
    body_ = body;
    begin_stream(head);
    return;
  }
  const bool has_body = framing == Framing::length && exchange_->message().method != Method::head;
  const std::string_view bytes = has_body ? body.bytes : "";
  close_unless_kept();
  if (bytes.size() <= Outbox::small) {
    outbox().text() += bytes;
    const bool is_complete = client() != Client::unreachable;
    finish_exchange(is_complete ? bytes.size() : 0, is_complete);
  } else {
    phase_ = Phase::sending;
    body_ = body;
    body_position_ = bytes_written() + outbox().size();
    outbox().add_body(bytes);
  }
}

Framing Http1Session::write_head(const Response& head, std::string_view request_id) {
  const Message& message = exchange_->message();
  const Framing framing = framing_of(head, message.is_http_1_1);
  client_may_send_more_ = message.keep_alive || !input_.empty();
  keeps_open_ = keeps_open_ && message.keep_alive && !head.closes_connection() &&
                framing != Framing::until_close && client() < Client::left && may_keep_open();
  Persistence persistence = message.is_http_1_1 ? Persistence::implied : Persistence::keep_alive;
  if (!keeps_open_) persistence = Persistence::close;

  std::string& out = outbox().text();
  const std::size_t start = out.size();
  append_head(out, head, framing, persistence, request_id);
  if (std::exchange(has_sent_first_byte_, false)) out.erase(start, 1);
  return framing;
}

// Whether the server wants the connection kept.
bool Http1Session::may_keep_open() {
  PortState& port = loop().port();
  if (port.draining.load(std::memory_order_relaxed)) {
    if (last_accepted_ == 0) last_accepted_ = bytes_read();
    return bytes_read() - input_.size() < last_accepted_ && input_.view() != "\r\n";
  }
  return !(input_.empty() && port.crowded.load(std::memory_order_relaxed) && port.crowded.exchange(false));
}

void Http1Session::close_unless_kept() {
  if (!keeps_open_) close_after_output(client_may_send_more_);
}

// Sends the first byte of the reply early. A client that has closed answers it with a reset, and one that has
// only half-closed simply reads it with the rest.
bool Http1Session::probe_while_waiting() {
  if (client() != Client::perhaps_left || std::exchange(has_sent_first_byte_, true)) return false;
  outbox().text() += first_byte_of_any_reply;
  flush();
  return true;
}

void Http1Session::begin_stream(const Response& head) {
  phase_ = Phase::streaming;
  body_position_ = 0;
  stream_ = {.encoder = {exchange_->message().is_http_1_1, head.content_type()}};
  const Duration stall_timeout = context().options.stall_timeout;
  if (stall_timeout > Duration::zero()) transport().keep_alive(stall_timeout);
  if (loop().is_draining()) on_drain();
}

void Http1Session::end_body(bool is_complete) {
  stream_.end = is_complete ? BodyEnd::complete : BodyEnd::cut_short;
  stream_.has_bytes = true;  // the last write of a handler that was told to stop may not have been announced
}

// Takes more from the channel only when the client has kept up, and once in a turn, so that a fast stream
// cannot keep the loop to itself.
bool Http1Session::relay_stream() {
  if (is_write_blocked() || outbox().size() > Outbox::small) return false;
  if (!std::exchange(stream_.has_bytes, false)) return stream_.end != BodyEnd::not_yet && end_stream();
  const std::string bytes = body_.channel->take();
  if (bytes.empty() || client() == Client::unreachable) return true;
  stream_.encoder.append(outbox().text(), bytes);
  body_position_ += bytes.size();
  stream_.has_probed = false;
  return true;
}

bool Http1Session::end_stream() {
  const bool is_complete = stream_.end == BodyEnd::complete;
  if (!is_complete && !outbox().empty()) return false;  // what the handler did write goes first
  if (!is_complete && !stream_.encoder.is_chunked()) {
    abort();  // since an orderly close would say that the body is complete
    return true;
  }
  if (is_complete) stream_.encoder.append_end(outbox().text());
  keeps_open_ = keeps_open_ && is_complete;
  close_unless_kept();
  finish_exchange(body_position_, is_complete && client() != Client::unreachable);
  return true;
}

// A client that has closed answers any bytes with a reset.
void Http1Session::probe_stream() {
  stream_.has_probed = true;
  const bool has_sent = stream_.encoder.append_padding(outbox().text());
  if (!has_sent && client() == Client::perhaps_left) set_client(Client::left);
}

void Http1Session::finish_sending_body() {
  const std::uint64_t sent = bytes_written() - std::min(bytes_written(), body_position_);
  finish_exchange(sent, sent == body_.bytes.size());
}

void Http1Session::finish_exchange(std::uint64_t body_bytes_sent, bool is_complete) {
  phase_ = Phase::idle;
  body_ = {};
  parser_.reset();
  note_request_ended();
  std::exchange(exchange_, {})->on_finished(body_bytes_sent, is_complete);
}

}  // namespace spillway::detail
