// A connection's dealings with its transport.
#include "connection.hpp"

#include "http/problems.hpp"
#include "http/request_parser.hpp"
#include "loop.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

// Most heads fit, and it is most of what an idle connection costs.
constexpr std::size_t resting_capacity = 1024;
constexpr std::size_t most_read_ahead = 16UL << 10U;
constexpr std::size_t most_at_one_read = 64UL << 10U;

// The end of the input is a half-close if it comes right behind the request, and a departure if it comes much
// later. In between it may be either.
constexpr Duration surely_a_half_close = 5ms;
constexpr Duration longest_half_close = 100ms;

}  // namespace

Connection::Connection(Loop& loop, std::unique_ptr<Transport> transport, const IpAddress& peer)
    : loop_(loop), transport_(std::move(transport)), input_(loop.site().budget), peer_(peer) {}

Connection::~Connection() = default;

void Connection::open() {
  self_ = Ref(*this);
  if (!transport_->open(*this)) close();
  advance();
}

void Connection::prefetch() const {
  constexpr std::size_t cache_line = 64;
  const std::span bytes = std::as_bytes(std::span(this, 1));
  for (std::size_t offset = 0; offset < bytes.size(); offset += cache_line) {
    __builtin_prefetch(&bytes[offset]);
  }
}

void Connection::advance() {
  bytes_wanted_ = 0;
  while (phase_ != Phase::closed && (take_request() || relay_stream() || probe() || write())) {
  }
  if (phase_ != Phase::closed) read();
  if (phase_ == Phase::closing && outbox_.empty()) finish();
  const bool is_between_requests = phase_ == Phase::idle || phase_ == Phase::lingering;
  if (is_between_requests && client_ != Client::sending && outbox_.empty()) close();
  if (phase_ != Phase::closed) set_clock();
}

void Connection::read() {
  if (reading_ || client_ != Client::sending || bytes_wanted_ > 0) return;
  if (phase_ >= Phase::closing) {
    input_.dissolve();
    reading_ = true;
    transport_->read(loop_.scrap());
    return;
  }
  const std::size_t wanted = wanted_capacity();
  const bool is_over_budget = !input_.set_capacity(wanted);
  if (input_.size() == input_.capacity()) {
    if (is_over_budget && phase_ == Phase::receiving && !is_held_) bytes_wanted_ = wanted - input_.charged();
    return;
  }
  reading_ = true;
  reading_since_ = loop_.now();
  transport_->read(input_.lend());
}

// Reading, which would tell of it, ends with a half-close, and pauses when enough has been read ahead.
void Connection::on_reset() {
  if (phase_ >= Phase::closing) return;
  loop_.refresh_now();
  lose(Client::unreachable);
  advance();
}

// The buffer grows only once it has been filled, and so by what has come rather than by what was declared.
std::size_t Connection::wanted_capacity() {
  const bool is_receiving = phase_ == Phase::receiving && !is_held_;
  const std::size_t awaited_body = is_receiving ? parser_->awaited_body() : 0;
  if (input_.capacity() == 0 || (input_.empty() && !(is_receiving && input_was_filled_))) {
    return resting_capacity;
  }
  // What came after a large body must not keep that body's memory.
  if (input_.capacity() > most_at_one_read && std::max(input_.size(), awaited_body) < most_read_ahead) {
    return std::max(resting_capacity, 2 * input_.size());
  }
  // For a bulk it grows afterwards, in one step.
  const bool is_outgrown = input_was_filled_ && !(is_receiving && awaits_bulk());
  if (!is_outgrown && input_.size() < input_.capacity()) return input_.capacity();

  std::size_t ceiling = most_read_ahead;
  if (is_receiving) ceiling = std::max(most_at_one_read, loop_.site().options.max_header_bytes + 1);
  if (awaited_body > 0) ceiling = awaited_body;
  if (input_.capacity() >= ceiling) return input_.capacity();
  const std::size_t enough = 2 * (input_.size() + transport_->unread());
  return std::clamp(enough, input_.capacity(), ceiling);
}

void Connection::on_read(std::size_t count, bool broken) {
  reading_ = false;
  const Instant now = loop_.refresh_now();
  input_was_filled_ = input_.commit(phase_ >= Phase::closing ? 0 : count);
  note_arrival(count);
  if (count > 0) {
    bytes_read_ += count;
  } else if (broken) {
    lose(Client::unreachable);
  } else {
    // After a wait in the backlog we read the request and its end together, however far apart they came.
    const Duration silence = std::max(now - reading_since_, transport_->silence_before_end());
    if (silence <= surely_a_half_close) {
      lose(Client::half_closed);
    } else {
      lose(silence <= longest_half_close ? Client::perhaps_left : Client::left);
    }
  }
  advance();
  const bool had_only_blank_lines = phase_ == Phase::idle && phase_began_at_ < now;
  if ((phase_ == Phase::receiving || had_only_blank_lines) && transport_->unread() == 0) {
    transport_->ask_for_more();
  }
}

// Sends the first byte of the reply early. A client that has closed answers it with a reset, and one that has
// only half-closed simply reads it with the rest.
bool Connection::probe() {
  if (client_ != Client::perhaps_left || phase_ != Phase::working || std::exchange(has_probed_, true))
    return false;
  outbox_.text() += first_byte_of_any_reply;
  flush_is_due_ = true;
  return true;
}

bool Connection::write() {
  if (writing_) return false;
  if (outbox_.empty()) {
    if (!delivery_) return false;
    end_delivery();
    return true;
  }
  if (phase_ == Phase::working && outbox_.size() <= 2 * Outbox::small && !flush_is_due_) return false;
  flush_is_due_ = false;
  const std::array parts = outbox_.next();
  const std::optional<std::size_t> count =
      client_ == Client::unreachable ? parts[0].size() + parts[1].size() : transport_->write(parts);
  writing_ = !count;
  if (count) outbox_.sent(*count);
  if (count && client_ != Client::unreachable) bytes_written_ += *count;
  if (count && wait == Wait::reader) note_progress(*count);
  return count.has_value();
}

void Connection::on_written(std::size_t count) {
  writing_ = false;
  loop_.refresh_now();
  if (count > 0) {
    outbox_.sent(count);
    bytes_written_ += count;
  } else {
    lose(Client::unreachable);
  }
  note_progress(count);
  advance();
}

void Connection::lose(Client how) {
  client_ = std::max(client_, how);
  if (client_ >= Client::left && has_task()) exchange_->route->pool->abandon(*exchange_);
}

// Closing with input unread would send a reset, which can cost the client the reply that it has not yet read.
void Connection::finish() {
  transport_->finish_sending();
  if (client_ != Client::sending || !client_may_send_more_) {
    close();
    return;
  }
  phase_ = Phase::lingering;
  phase_began_at_ = loop_.now();
}

// The log and the metrics come last, so that the connection is closed even if they throw.
void Connection::close() {
  if (phase_ == Phase::closed) return;
  const Ref self = std::move(self_);
  const bool had_task = has_task();
  const bool was_streaming = std::exchange(phase_, Phase::closed) == Phase::streaming;
  if (exchange_) exchange_->connection = nullptr;
  transport_->close();
  loop_.forget(*this);
  if (had_task) exchange_->route->pool->cancel(*exchange_);
  if (was_streaming) record_stream(false);
  if (delivery_) end_delivery();
}

void Connection::on_exception(const std::exception_ptr& error) noexcept try {
  transport_->abort();
  close();
  loop_.site().log.write_failure("a connection", error);
} catch (...) {  // NOLINT(bugprone-empty-catch): it is closed, and there is no memory even to say so.
}

}  // namespace spillway::detail
