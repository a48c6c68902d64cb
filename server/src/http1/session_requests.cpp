// From the bytes that a session reads to the events of a request.
#include <algorithm>

#include "http1/request_parser.hpp"
#include "http1/session.hpp"
#include "net/event_loop.hpp"

namespace spillway::detail {
namespace {

// Most heads fit, and it is most of what an idle connection costs.
constexpr std::size_t idle_capacity = 1024;
constexpr std::size_t most_read_ahead = 16UL << 10U;
constexpr std::size_t most_at_one_read = 64UL << 10U;
// Reading past an unwanted body saves the connection, which is worth it only for a small body.
constexpr std::size_t most_to_skip = 16UL << 10U;

}  // namespace

std::span<char> Http1Session::input_space() {
  if (bytes_wanted_ > 0) return {};
  if (is_closing()) {
    input_.release_storage();
    return loop().discard_buffer();
  }
  const std::size_t wanted = wanted_capacity();
  const bool is_over_budget = !input_.set_capacity(wanted);
  if (input_.size() < input_.capacity()) return input_.lend();
  if (is_over_budget && phase_ == Phase::receiving && !is_held()) bytes_wanted_ = wanted - input_.charged();
  return {};
}

// The buffer grows only once it has been filled, and so by what has come rather than by what was declared.
std::size_t Http1Session::wanted_capacity() const {
  const bool is_receiving = phase_ == Phase::receiving && !is_held();
  const std::size_t awaited_body = is_receiving ? parser_->awaited_body() : 0;
  if (input_.capacity() == 0 || (input_.empty() && !(is_receiving && input_was_filled_)))
    return idle_capacity;
  // What came after a large body must not keep that body's memory.
  if (input_.capacity() > most_at_one_read && std::max(input_.size(), awaited_body) < most_read_ahead) {
    return std::max(idle_capacity, 2 * input_.size());
  }
  if (!input_was_filled_ && input_.size() < input_.capacity()) return input_.capacity();

  std::size_t ceiling = most_read_ahead;
  if (is_receiving) ceiling = std::max(most_at_one_read, context().options.max_header_bytes + 1);
  if (awaited_body > 0) ceiling = awaited_body;
  if (input_.capacity() >= ceiling) return input_.capacity();
  const std::size_t enough = 2 * (input_.size() + transport().unread());
  return std::clamp(enough, input_.capacity(), ceiling);
}

void Http1Session::on_input(std::size_t count) {
  input_was_filled_ = input_.commit(is_closing() ? 0 : count);
}

// A read that began no request had only the blank lines that may come before one.
bool Http1Session::has_partial_request() const {
  return phase_ == Phase::receiving || (phase_ == Phase::idle && request_began_at_ < loop().now());
}

bool Http1Session::begin_request() {
  while (input_.view().starts_with("\r\n")) input_.consume(2);  // some clients send one after a body
  if (input_.empty() || input_.view() == "\r" || client() == Client::unreachable) {
    if (client() != Client::sending && outbox().empty()) close();
    return false;
  }
  exchange_ = context().exchanges.begin_exchange(*this, peer());
  phase_ = Phase::receiving;
  parser_ = std::make_unique<RequestParser>(exchange_->message(), context().options.max_header_bytes);
  request_began_at_ = loop().now();
  note_request_began();
  return true;
}

bool Http1Session::receive() {
  if (!parser_->has_head() && hold_if_paused()) return false;
  switch (parser_->feed(input_)) {
    case RequestParser::Event::need_more:
      if (client() == Client::sending) return false;
      refuse(problem({400, "incomplete_request", "the connection ended in the middle of the request"}));
      break;
    case RequestParser::Event::need_memory:
      bytes_wanted_ = input_.size();
      return false;
    case RequestParser::Event::head:
      accept_head();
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

void Http1Session::accept_head() {
  const Message& message = exchange_->message();
  const RequestListener::BodyRule rule = exchange_->on_head();
  is_body_wanted_ = rule.is_wanted;
  if (rule.is_wanted) {
    parser_->limit_body(rule.max_bytes);
    if (message.expects_continue && message.has_body()) outbox().text() += continue_reply;
    return;
  }
  const bool is_small =
      !message.is_chunked && message.content_length <= std::min(most_to_skip, rule.max_bytes);
  if (!message.has_body() || (is_small && !message.expects_continue)) return;
  stop_receiving();
  Ref(*exchange_)->on_end();
}

// A pause holds back only the requests that may need a handler.
bool Http1Session::hand_over() {
  if (is_body_wanted_ && client() < Client::left && hold_if_paused()) return false;
  phase_ = Phase::waiting;
  const Ref exchange = exchange_;
  if (client() >= Client::left) exchange->on_client_left();
  exchange->on_end();
  return true;
}

// No request can follow one that has not been read to its end.
void Http1Session::stop_receiving() {
  parser_.reset();
  phase_ = Phase::waiting;
  Message& message = exchange_->message();
  message.body.release_storage();
  cancel_read();              // which would keep the buffer until the client sent more
  message.keep_alive = true;  // whatever it said, the client may go on sending
  keeps_open_ = false;
}

void Http1Session::refuse(Response reply) {
  stop_receiving();
  Ref(*exchange_)->on_error(std::move(reply));
}

}  // namespace spillway::detail
