#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <array>
#include <cstddef>
#include <string_view>

#include <spillway/clock.hpp>

// Linux's calls on TCP sockets. Those that return nothing ignore a failure: either the server can do without
// the option, or the peer has gone, which the next read or write reports.
namespace spillway::detail::os {

// Like accept(2). The new socket does not block, and is closed in any program that a handler starts.
int accept_socket(int listener, sockaddr& peer, socklen_t size);

// Like send(2), for both parts, and with no SIGPIPE. With `more_follows`, the kernel may hold the last
// bytes until the next write or the shutdown, so that they share a packet.
ssize_t send_parts(int socket, const std::array<std::string_view, 2>& parts, bool more_follows);

// The bytes that the kernel holds in each direction.
std::size_t unread_bytes(int socket);
std::size_t undelivered_bytes(int socket);

// How long ago each of these last happened, to the millisecond.
struct TcpAges {
  Duration data_sent;
  Duration data_received;
  Duration ack_received;
};
TcpAges tcp_ages(int socket);

// Whether received data is acknowledged at once, or together with the reply.
void set_quick_ack(int socket, bool is_quick);
// Breaks the connection if the peer's system stops answering for a little longer than `timeout`.
void set_keep_alive(int socket, Duration timeout);
// Makes close(2) drop what is not yet delivered, and send a reset.
void reset_on_close(int socket);

}  // namespace spillway::detail::os
