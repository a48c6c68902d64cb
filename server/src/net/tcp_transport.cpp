#include "net/tcp_transport.hpp"

#include <unistd.h>

#include "os/socket.hpp"

namespace spillway::detail {

bool TcpTransport::open(Listener& listener) {
  listener_ = &listener;
  return poller_.add(socket_, *this);
}

void TcpTransport::read(std::span<char> space) {
  reading_ = space;
  if (is_worth_reading()) proceed_soon();
}

std::optional<std::size_t> TcpTransport::write(Parts parts) {
  const Attempt count = try_write(parts);
  if (count > 0U) return count;
  writing_ = parts;
  if (count) proceed_soon();  // to fail again, where the listener may be told
  return std::nullopt;
}

void TcpTransport::prefetch() const {
  listener_->prefetch();
  if (reading_) __builtin_prefetch(reading_->data());
}

void TcpTransport::on_ready(const os::SocketEvent& event) {
  if (event.has_input) may_have_input_ = true;
  if (event.has_mark) short_read_takes_all_ = false;
  if (event.is_reset) owes_reset_ = true;
  proceed();
}

void TcpTransport::proceed() {
  const Ref listener(*listener_);
  try {
    call_listener();
  } catch (...) {
    listener->on_exception(std::current_exception());
  }
}

// A few steps at most, so that no client keeps the loop to itself.
void TcpTransport::call_listener() {
  if (const Attempt count = writing_ ? try_write(*writing_) : std::nullopt) {
    writing_.reset();
    listener_->on_written(*count);
  }
  constexpr int most_reads = 2;  // one that fills a small buffer, and one for the rest
  for (int reads = 0; reads < most_reads && reading_ && is_worth_reading(); ++reads) {
    const Attempt count = try_read(*reading_);
    if (!count) break;
    reading_.reset();
    listener_->on_read(*count, is_broken_);
  }
  if (!reading_ && std::exchange(owes_reset_, false)) listener_->on_reset();
}

void TcpTransport::proceed_soon() {
  if (std::exchange(will_proceed_, true)) return;
  asio::post(poller_.executor(), [this, owner = Ref(*listener_)] {
    will_proceed_ = false;
    proceed();
  });
}

TcpTransport::Attempt TcpTransport::receive(std::span<char> space) {
  if (!may_have_input_) return std::nullopt;
  const Attempt count = attempt_from(recv(socket_, space.data(), space.size(), 0));
  if (!count || (short_read_takes_all_ && *count < space.size())) may_have_input_ = false;
  return count;
}

TcpTransport::Attempt TcpTransport::transmit(Parts parts) {
  return attempt_from(os::send_parts(socket_, parts, is_finishing_));
}

TcpTransport::Attempt TcpTransport::attempt_from(ssize_t result) {
  if (result >= 0) return result;
  if (errno == EAGAIN) return std::nullopt;
  mark_broken();
  return 0;
}

void TcpTransport::acknowledge_now() { os::set_quick_ack(socket_, true); }
void TcpTransport::keep_alive(Duration timeout) { os::set_keep_alive(socket_, timeout); }

std::size_t TcpTransport::unread() { return os::unread_bytes(socket_); }
std::size_t TcpTransport::undelivered() { return os::undelivered_bytes(socket_); }
Duration TcpTransport::silence() { return os::tcp_ages(socket_).data_received; }

// A FIN carries an acknowledgement, and no data.
Duration TcpTransport::silence_before_end() {
  const os::TcpAges ages = os::tcp_ages(socket_);
  const bool has_replied_since = ages.data_sent < ages.data_received;
  if (has_replied_since || ages.data_received < ages.ack_received) return {};
  return ages.data_received - ages.ack_received;
}

void TcpTransport::finish_sending() { shutdown(socket_, SHUT_WR); }

void TcpTransport::close() {
  if (!is_open()) return;
  reading_.reset();
  writing_.reset();
  owes_reset_ = false;
  poller_.remove(socket_);
  ::close(std::exchange(socket_, -1));
}

void TcpTransport::abort() {
  os::reset_on_close(socket_);
  TcpTransport::close();
}

}  // namespace spillway::detail
