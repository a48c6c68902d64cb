#include "net/connection.hpp"

#include <algorithm>

#include "net/event_loop.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

// The end of the input is a half-close if it comes right behind the request, and a departure if it comes much
// later. In between it may be either.
constexpr Duration surely_a_half_close = 5ms;
constexpr Duration longest_half_close = 100ms;

// A client that moves fewer bytes than this within a stall timeout has stalled.
constexpr std::size_t least_progress = 1024;
constexpr Duration longest_linger = 30s;
constexpr Duration longest_linger_in_drain = 1s;

}  // namespace

void Connection::open() {
  self_ = Ref(*this);
  if (!transport_->open(*this)) close();
  advance();
}

void Connection::advance() {
  while (is_open() && (step() || write())) {
  }
  if (is_open()) read();
  if (state_ == State::closing && outbox_.empty()) finish_sending();
  if (state_ == State::lingering && client_ != Client::sending) close();
  if (is_open()) update_timeout();
}

void Connection::read() {
  if (is_reading_ || client_ != Client::sending) return;
  const std::span<char> space = input_space();
  if (space.empty()) return;
  is_reading_ = true;
  reading_since_ = loop_.now();
  transport_->read(space);
}

void Connection::cancel_read() {
  if (std::exchange(is_reading_, false)) transport_->cancel_read();
}

void Connection::on_read(std::size_t count, bool broken) {
  is_reading_ = false;
  const Instant now = loop_.refresh_now();
  bytes_read_ += count;
  on_input(count);
  const Duration linger = loop_.is_draining() ? longest_linger_in_drain : longest_linger;
  if (wait == Wait::body || (wait == Wait::hang_up && now - lingering_since_ < linger)) note_progress(count);
  if (count == 0) set_client(broken ? Client::unreachable : client_at_end_of_input());
  advance();
  if (!is_closing() && has_partial_request() && transport_->unread() == 0) transport_->acknowledge_now();
}

// After a wait in the backlog we read the request and its end together, however far apart they came. So the
// kernel is asked too.
Connection::Client Connection::client_at_end_of_input() {
  const Duration silence = std::max(loop_.now() - reading_since_, transport_->silence_before_end());
  if (silence <= surely_a_half_close) return Client::half_closed;
  return silence <= longest_half_close ? Client::perhaps_left : Client::left;
}

// A read would report the reset, but reading ends with a half-close, and pauses when the buffer is full.
void Connection::on_reset() {
  if (is_closing()) return;
  loop_.refresh_now();
  set_client(Client::unreachable);
  advance();
}

void Connection::set_client(Client state) {
  client_ = std::max(client_, state);
  if (client_ >= Client::left) on_client_left();
}

// Output for a client that is unreachable is dropped.
bool Connection::write() {
  if (is_writing_ || outbox_.empty() || (!must_flush_ && expects_more_output())) return false;
  must_flush_ = false;
  const Transport::Parts parts = outbox_.next();
  if (client_ == Client::unreachable) {
    outbox_.sent(parts[0].size() + parts[1].size());
    return true;
  }
  const std::optional<std::size_t> count = transport_->write(parts);
  is_writing_ = !count;
  if (!count) return false;
  outbox_.sent(*count);
  bytes_written_ += *count;
  if (wait == Wait::reader) note_progress(*count);
  return true;
}

void Connection::on_written(std::size_t count) {
  is_writing_ = false;
  loop_.refresh_now();
  if (count > 0) {
    outbox_.sent(count);
    bytes_written_ += count;
  } else {
    set_client(Client::unreachable);
  }
  note_progress(count);
  advance();
}

std::int64_t Connection::bytes_moved() {
  const std::size_t undelivered = bytes_written_ > 0 ? transport_->undelivered() : 0;
  return static_cast<std::int64_t>(bytes_read_ + bytes_written_) - static_cast<std::int64_t>(undelivered);
}

bool Connection::hold_if_paused() {
  if (loop_.is_paused() && !std::exchange(is_held_, true)) loop_.hold(*this);
  return loop_.is_paused();
}

void Connection::on_resume() {
  is_held_ = false;
  advance();
}

void Connection::close_after_output(bool client_may_send_more) {
  state_ = State::closing;
  must_linger_ = client_may_send_more;
  transport_->prepare_to_finish();
}

// Closing with input unread would send a reset, which can cost the client the reply that it has not yet read.
void Connection::finish_sending() {
  transport_->finish_sending();
  if (client_ != Client::sending || !must_linger_) {
    close();
    return;
  }
  state_ = State::lingering;
  lingering_since_ = loop_.now();
}

// A loop that was held up may come to its timeouts before it has read every socket. So a connection with
// unread input gets one more chance.
void Connection::close_if_unused() {
  if (transport_->unread() > 0 && !std::exchange(has_had_last_read_, true)) {
    loop_.restart_timeout(*this, Wait::last_read);
  } else {
    close();
  }
}

// on_closed() comes last, so that the connection is closed even if it throws.
void Connection::close() {
  if (std::exchange(state_, State::closed) == State::closed) return;
  const Ref self = std::move(self_);
  transport_->close();
  loop_.forget(*this);
  on_closed();
}

void Connection::abort() {
  transport_->abort();
  close();
}

void Connection::on_exception(const std::exception_ptr& error) noexcept try {
  abort();
  loop_.port().report_failure("a connection", error);
} catch (...) {  // NOLINT(bugprone-empty-catch): it is closed, and there is no memory even to say so.
}

Wait Connection::current_wait() const {
  if (is_writing_) return Wait::reader;
  if (!outbox_.empty()) return Wait::more_output;
  return state_ == State::lingering ? Wait::hang_up : awaited();
}

// The wait for more output is never extended, so that a finished reply is held only once.
void Connection::update_timeout() {
  const Wait current = current_wait();
  if (current == wait && (!must_restart_timeout_ || wait == Wait::more_output)) return;
  must_restart_timeout_ = false;
  progress_ = 0;
  failed_checks_ = 0;
  if (current == Wait::reader) undelivered_ = transport_->undelivered();
  loop_.restart_timeout(*this, current);
  on_wait_began();
}

void Connection::note_request_began() {
  must_restart_timeout_ = true;
  has_had_last_read_ = false;
}

void Connection::note_progress(std::size_t count) {
  progress_ += count;
  if (progress_ >= least_progress) must_restart_timeout_ = true;
}

void Connection::on_timeout() {
  must_restart_timeout_ = true;
  switch (wait) {
    case Wait::first_request:
    case Wait::next_request:
      close_if_unused();
      return;
    case Wait::last_read:
    case Wait::hang_up:
      close();
      return;
    case Wait::more_output:
      flush();
      loop_.restart_timeout(*this, wait);
      break;
    case Wait::reader:
      check_reader();
      break;
    default:
      on_wait_expired();
  }
  advance();
}

// The kernel wakes a writer only when much of its buffer is free, which takes a slow reader long. So the size
// of that buffer shows whether the client still reads.
void Connection::check_reader() {
  if (transport_->undelivered() + least_progress <= undelivered_ + progress_) return;
  if (++failed_checks_ == Timeouts::checks_of_a_reader) {
    abort();
    return;
  }
  must_restart_timeout_ = false;
  loop_.restart_timeout(*this, wait);
}

Duration Connection::silence_before_request() {
  return wait == Wait::first_request || wait == Wait::head ? transport_->silence() : Duration::zero();
}

}  // namespace spillway::detail
