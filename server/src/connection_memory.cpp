// What a connection holds of the memory budget, and how it gives that up.
#include "connection.hpp"
#include "http/problems.hpp"
#include "http/request_parser.hpp"

namespace spillway::detail {

std::size_t Connection::bytes_held() const {
  std::size_t held = input_.charged();
  if (phase_ == Phase::receiving) {
    held += exchange_->message.head_charge.size() + exchange_->message.body.charged();
  }
  if (delivery_) held += delivery_->charge.size() + delivery_->request_bytes;
  return held;
}

std::int64_t Connection::bytes_moved() {
  const std::size_t undelivered = bytes_written_ > 0 ? transport_->undelivered() : 0;
  return static_cast<std::int64_t>(bytes_read_ + bytes_written_) - static_cast<std::int64_t>(undelivered);
}

std::size_t Connection::bytes_left() const {
  if (phase_ != Phase::receiving) return outbox_.size();
  return parser_->awaited_body() > 0 ? rest_of_body() : bytes_held();
}

void Connection::give_up_memory() {
  if (phase_ != Phase::receiving || writing_) {
    transport_->abort();
    close();
    return;
  }
  refuse(problem(wait == Wait::memory ? out_of_memory() : too_slow_for_memory()));
  advance();
}

}  // namespace spillway::detail
