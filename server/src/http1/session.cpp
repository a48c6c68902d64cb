// Which step a session takes in each phase, what it waits for, and what it does when it must give up.
#include "http1/session.hpp"

#include "http/problems.hpp"
#include "http1/request_parser.hpp"
#include "net/event_loop.hpp"

namespace spillway::detail {

Http1Session::Http1Session(const SessionContext& context, std::unique_ptr<Transport> transport,
                           const IpAddress& peer)
    : Session(context, std::move(transport), peer), input_(context.budget) {}

Http1Session::~Http1Session() = default;

void Http1Session::prefetch() const {
  constexpr std::size_t cache_line = 64;
  const std::span bytes = std::as_bytes(std::span(this, 1));
  for (std::size_t offset = 0; offset < bytes.size(); offset += cache_line) {
    __builtin_prefetch(&bytes[offset]);
  }
}

bool Http1Session::step() {
  bytes_wanted_ = 0;
  // A client that does not read its replies gets no more of them.
  const bool may_take_request = !is_write_blocked() && outbox().size() <= 2 * Outbox::small;
  switch (phase_) {
    case Phase::idle:
      return may_take_request && !is_closing() && begin_request();
    case Phase::receiving:
      return may_take_request && receive();
    case Phase::received:
      return may_take_request && hand_over();
    case Phase::waiting:
      return probe_while_waiting();
    case Phase::sending:
      if (!outbox().empty()) return false;
      finish_sending_body();
      return true;
    case Phase::streaming:
      return relay_stream();
  }
  return false;
}

// The replies of a pipeline share a write, if their handlers are quick.
bool Http1Session::expects_more_output() const {
  return phase_ == Phase::waiting && outbox().size() <= 2 * Outbox::small;
}

Wait Http1Session::awaited() const {
  switch (phase_) {
    case Phase::idle:
      return request_began_at_ == Instant{} ? Wait::first_request : Wait::next_request;
    case Phase::receiving:
      if (bytes_wanted_ > 0) return Wait::memory;
      return parser_->has_head() ? Wait::body : Wait::head;
    case Phase::streaming: {
      const bool may_have_left = client() == Client::half_closed || client() == Client::perhaps_left;
      return may_have_left && !stream_.has_probed ? Wait::probe : Wait::handler;
    }
    default:
      return Wait::handler;
  }
}

void Http1Session::on_wait_expired() {
  if (wait == Wait::head) {
    refuse(problem({408, "header_timeout", "the request head took too long to arrive"}));
  } else if (wait == Wait::body) {
    refuse(problem({408, "body_timeout", "the request body stopped arriving"}));
  } else if (wait == Wait::memory) {
    refuse(problem(out_of_memory()));
  } else {
    probe_stream();
  }
}

void Http1Session::on_client_left() {
  if (exchange_) exchange_->on_client_left();
}

void Http1Session::on_closed() {
  if (phase_ == Phase::sending) {
    finish_sending_body();
  } else if (phase_ != Phase::idle) {
    finish_exchange(phase_ == Phase::streaming ? body_position_ : 0, false);
  }
}

// A reader that is behind on an endless stream could hold the drain up.
void Http1Session::on_drain() {
  if (phase_ == Phase::streaming && exchange_->on_drain() && is_write_blocked()) abort();
}

void Http1Session::on_drain_expired() {
  if (phase_ != Phase::receiving && phase_ != Phase::received) return;
  refuse(reply_for({.cause = Cause::shut_down}));
  advance();
}

void Http1Session::evict() {
  if (wait != Wait::head) {
    Connection::evict();
    return;
  }
  refuse(problem({408, "header_timeout", "the request head was unfinished when its connection was needed"}));
  advance();
  close();
}

std::size_t Http1Session::bytes_held() const {
  const std::size_t held = input_.charged() + body_.charged;
  if (phase_ != Phase::receiving) return held;
  const Message& message = exchange_->message();
  return held + message.head_charge.size() + message.body.charged();
}

std::size_t Http1Session::bytes_left() const {
  if (phase_ != Phase::receiving) return outbox().size();
  const std::size_t awaited_body = parser_->awaited_body();
  return awaited_body > 0 ? awaited_body - std::min(awaited_body, input_.size()) : bytes_held();
}

void Http1Session::give_up_memory() {
  if (phase_ != Phase::receiving || is_write_blocked()) {
    abort();
    return;
  }
  refuse(problem(wait == Wait::memory ? out_of_memory() : too_slow_for_memory()));
  advance();
}

}  // namespace spillway::detail
