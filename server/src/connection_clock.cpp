// What a connection waits for, how much of a body at a time, and what it does when that takes too long.
#include "connection.hpp"
#include "http/problems.hpp"
#include "http/request_parser.hpp"
#include "loop.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t least_progress = 1024;
constexpr Duration longest_linger = 30s;
constexpr Duration longest_linger_in_drain = 1s;

// To read a large body piece by piece slows both sides. So while it comes fast, it gathers in the kernel.
constexpr std::size_t least_bulk = 32UL << 10U;
constexpr std::size_t most_bulk = 2UL << 20U;
constexpr std::size_t seldom_there_with_its_head = 256UL << 10U;

}  // namespace

void Connection::set_clock() {
  const Wait awaited = current_wait();
  if (awaited == wait && !restart_clock_) return;
  restart_clock_ = false;
  progress_ = 0;
  fruitless_looks_ = 0;
  if (awaited == Wait::reader) undelivered_ = transport_->undelivered();
  if (awaited == Wait::bulk) transport_->gather(std::min(rest_of_body(), most_bulk));
  if (awaited != Wait::bulk && wait == Wait::bulk) transport_->gather(1);
  loop_.restart_clock(*this, awaited);
}

Wait Connection::current_wait() const {
  if (writing_) return Wait::reader;
  if (!outbox_.empty()) return Wait::next_reply;
  switch (phase_) {
    case Phase::idle:
      return phase_began_at_ == Instant{} ? Wait::first_request : Wait::next_request;
    case Phase::receiving:
      if (bytes_wanted_ > 0) return Wait::memory;
      if (!parser_->has_head()) return Wait::head;
      return awaits_bulk() ? Wait::bulk : Wait::body;
    case Phase::working:
      return exchange_->is_overdue ? Wait::outcome : Wait::handler;
    case Phase::streaming:
      return stream_needs_probe() ? Wait::probe : Wait::handler;
    case Phase::lingering:
      return Wait::hang_up;
    default:
      return Wait::handler;
  }
}

bool Connection::awaits_bulk() const { return may_send_fast_ && rest_of_body() >= least_bulk; }

std::size_t Connection::rest_of_body() const {
  return parser_->awaited_body() - std::min(parser_->awaited_body(), input_.size());
}

void Connection::note_declared(std::uint64_t body_bytes) {
  may_send_fast_ = body_bytes >= seldom_there_with_its_head;
}

void Connection::note_arrival(std::size_t count) {
  may_send_fast_ = count >= least_bulk;
  const Duration linger = loop_.is_draining() ? longest_linger_in_drain : longest_linger;
  const bool may_linger_on = wait == Wait::hang_up && loop_.now() - phase_began_at_ < linger;
  if (wait == Wait::body || wait == Wait::bulk || may_linger_on) note_progress(count);
}

void Connection::note_progress(std::size_t count) {
  progress_ += count;
  if (progress_ >= least_progress) restart_clock_ = true;
}

void Connection::on_timeout() {
  restart_clock_ = true;
  switch (wait) {
    case Wait::first_request:
    case Wait::next_request:
      retire();
      return;
    case Wait::outcome:
      reply(outcome_unknown_reply(), Charge(loop_.site().budget));
      break;
    case Wait::head:
      refuse(problem({408, "header_timeout", "the request head took too long to arrive"}));
      break;
    case Wait::body:
      refuse(problem({408, "body_timeout", "the request body stopped arriving"}));
      break;
    case Wait::bulk:
      may_send_fast_ = false;
      break;
    case Wait::memory:
      refuse(problem(out_of_memory()));
      break;
    case Wait::probe:
      probe_stream();
      break;
    case Wait::next_reply:
      flush_is_due_ = true;
      break;
    case Wait::reader:
      // The kernel wakes a writer only when much of its buffer is free, which takes a slow reader long.
      if (transport_->undelivered() + least_progress <= undelivered_ + progress_) break;
      if (++fruitless_looks_ < Timeouts::looks_at_a_reader) {
        restart_clock_ = false;
        loop_.restart_clock(*this, wait);
        return;
      }
      transport_->abort();
      [[fallthrough]];
    default:
      close();
  }
  advance();
}

// A loop that was held up may come to its clocks before it has come to every socket.
void Connection::retire() {
  if (transport_->unread() > 0 && !std::exchange(had_last_call_, true)) {
    loop_.restart_clock(*this, Wait::last_call);
  } else {
    close();
  }
}

void Connection::evict() {
  if (wait != Wait::head) {
    retire();
    return;
  }
  refuse(problem({408, "header_timeout", "the request head was unfinished when its connection was needed"}));
  advance();
  close();
}

Duration Connection::silence_before_request() {
  return wait == Wait::first_request || wait == Wait::head ? transport_->silence() : Duration::zero();
}

}  // namespace spillway::detail
