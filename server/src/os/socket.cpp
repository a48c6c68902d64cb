#include "os/socket.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <algorithm>

namespace spillway::detail::os {
namespace {

template <class Value>
void set_option(int socket, int level, int name, const Value& value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

std::size_t bytes_in_queue(int socket, unsigned long queue) {
  int count = 0;
  ioctl(socket, queue, &count);
  return static_cast<std::size_t>(count);
}

iovec as_iovec(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

}  // namespace

int accept_socket(int listener, sockaddr& peer, socklen_t size) {
  return accept4(listener, &peer, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

ssize_t send_parts(int socket, const std::array<std::string_view, 2>& parts, bool more_follows) {
  const int flags = more_follows ? MSG_NOSIGNAL | MSG_MORE : MSG_NOSIGNAL;
  if (parts[1].empty()) return send(socket, parts[0].data(), parts[0].size(), flags);
  std::array pieces{as_iovec(parts[0]), as_iovec(parts[1])};
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return sendmsg(socket, &message, flags);
}

std::size_t unread_bytes(int socket) { return bytes_in_queue(socket, SIOCINQ); }
std::size_t undelivered_bytes(int socket) { return bytes_in_queue(socket, SIOCOUTQ); }

TcpAges tcp_ages(int socket) {
  using std::chrono::milliseconds;
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return {.data_sent = milliseconds(info.tcpi_last_data_sent),
          .data_received = milliseconds(info.tcpi_last_data_recv),
          .ack_received = milliseconds(info.tcpi_last_ack_recv)};
}

void set_quick_ack(int socket, bool is_quick) {
  set_option(socket, IPPROTO_TCP, TCP_QUICKACK, static_cast<int>(is_quick));
}

// The user timeout covers both unanswered probes and unacknowledged data. It is longer than `timeout`, so
// that a reader who has only stalled is cut off by the caller's own timeout.
void set_keep_alive(int socket, Duration timeout) {
  constexpr long longest = 30'000;  // near the most that the kernel takes
  const int seconds =
      static_cast<int>(std::min<long>(std::chrono::ceil<std::chrono::seconds>(timeout).count(), longest));
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, std::max(seconds / 2, 1));
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, std::max(seconds / 10, 1));
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 1250 * seconds + 500);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
}

void reset_on_close(int socket) {
  set_option(socket, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

}  // namespace spillway::detail::os
