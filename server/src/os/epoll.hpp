#pragma once

#include <array>
#include <span>

// An edge-triggered epoll set. The caller owns its descriptor.
namespace spillway::detail::os {

// What has changed on a socket. Any event may also mean that there is room to write.
struct SocketEvent {
  void* watcher;
  bool has_input;
  // The input has an end, an error or urgent data. A read stops short of that, and no further event follows.
  bool has_mark;
  bool is_reset;
};

using SocketEvents = std::array<SocketEvent, 128>;

// Throws std::system_error if there is no descriptor for it.
int make_epoll_set();
// False if the kernel has no room.
[[nodiscard]] bool watch_socket(int set, int socket, void* watcher);
void unwatch_socket(int set, int socket);
// Returns the events that are ready now, as a part of `space`. It does not wait.
std::span<const SocketEvent> ready_events(int set, SocketEvents& space);

}  // namespace spillway::detail::os
