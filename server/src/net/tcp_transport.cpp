#include "net/tcp_transport.hpp"

#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "net/socket_option.hpp"

// Errors are ignored here where they mean that the client has gone, which the next read or write will report.
namespace spillway::detail {
namespace {

std::size_t bytes_in_queue(int socket, unsigned long queue) {
  int count = 0;
  ioctl(socket, queue, &count);
  return static_cast<std::size_t>(count);
}

// Its times are ages, in milliseconds.
tcp_info info_of(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info;
}

iovec as_iovec(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

}  // namespace

bool TcpTransport::open(Listener& listener) {
  listener_ = &listener;
  return poller_.add(socket_, *this);
}

void TcpTransport::read(std::span<char> space) {
  reading_ = space;
  if (is_worth_reading()) proceed_soon();
}

// The kernel sends an event once that many are there. If it does not, going back to 1 has us look.
void TcpTransport::gather(std::size_t count) {
  set_option(socket_, SOL_SOCKET, SO_RCVLOWAT, static_cast<int>(count));
  may_have_input_ = count == 1 || !short_read_takes_all_;
  if (reading_ && is_worth_reading()) proceed_soon();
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

void TcpTransport::on_ready(std::uint32_t events) {
  constexpr std::uint32_t reset = EPOLLERR | EPOLLHUP;
  // A read stops short of these, and no further event will come for them.
  constexpr std::uint32_t marks = reset | EPOLLRDHUP | EPOLLPRI;
  if ((events & (EPOLLIN | marks)) != 0) may_have_input_ = true;
  if ((events & marks) != 0) short_read_takes_all_ = false;
  if ((events & reset) != 0) owes_reset_ = true;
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
  if (parts[1].empty()) return attempt_from(send(socket_, parts[0].data(), parts[0].size(), send_flags_));
  std::array pieces{as_iovec(parts[0]), as_iovec(parts[1])};
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return attempt_from(sendmsg(socket_, &message, send_flags_));
}

TcpTransport::Attempt TcpTransport::attempt_from(ssize_t result) {
  if (result >= 0) return result;
  if (errno == EAGAIN) return std::nullopt;
  mark_broken();
  return 0;
}

void TcpTransport::ask_for_more() { set_option(socket_, IPPROTO_TCP, TCP_QUICKACK, 1); }

// The user timeout covers both unanswered probes and unacknowledged data. It is the longer, so that a reader
// who has only stalled is cut off by the stall timeout.
void TcpTransport::keep_alive(Duration timeout) {
  constexpr long longest = 30'000;  // near the most that the kernel takes
  const int seconds =
      static_cast<int>(std::min<long>(std::chrono::ceil<std::chrono::seconds>(timeout).count(), longest));
  set_option(socket_, IPPROTO_TCP, TCP_KEEPIDLE, std::max(seconds / 2, 1));
  set_option(socket_, IPPROTO_TCP, TCP_KEEPINTVL, std::max(seconds / 10, 1));
  set_option(socket_, IPPROTO_TCP, TCP_USER_TIMEOUT, 1250 * seconds + 500);
  set_option(socket_, SOL_SOCKET, SO_KEEPALIVE, 1);
}

std::size_t TcpTransport::unread() { return bytes_in_queue(socket_, SIOCINQ); }
std::size_t TcpTransport::undelivered() { return bytes_in_queue(socket_, SIOCOUTQ); }

Duration TcpTransport::silence() { return std::chrono::milliseconds(info_of(socket_).tcpi_last_data_recv); }

// A FIN carries an acknowledgement, and no data.
Duration TcpTransport::silence_before_end() {
  const tcp_info ages = info_of(socket_);
  const bool has_replied_since = ages.tcpi_last_data_sent < ages.tcpi_last_data_recv;
  if (has_replied_since || ages.tcpi_last_data_recv < ages.tcpi_last_ack_recv) return {};
  return std::chrono::milliseconds(ages.tcpi_last_data_recv - ages.tcpi_last_ack_recv);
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
  set_option(socket_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  TcpTransport::close();
}

}  // namespace spillway::detail
