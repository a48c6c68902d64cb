#include "os/epoll.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace spillway::detail::os {
namespace {

SocketEvent decode(const epoll_event& event) {
  constexpr std::uint32_t reset = EPOLLERR | EPOLLHUP;
  constexpr std::uint32_t marks = reset | EPOLLRDHUP | EPOLLPRI;
  return {.watcher = event.data.ptr,
          .has_input = (event.events & (EPOLLIN | marks)) != 0,
          .has_mark = (event.events & marks) != 0,
          .is_reset = (event.events & reset) != 0};
}

}  // namespace

int make_epoll_set() {
  const int set = epoll_create1(EPOLL_CLOEXEC);
  if (set < 0) throw std::system_error(errno, std::generic_category(), "cannot make an epoll set");
  return set;
}

bool watch_socket(int set, int socket, void* watcher) {
  epoll_event interest{.events = EPOLLIN | EPOLLOUT | EPOLLPRI | EPOLLRDHUP | EPOLLET,
                       .data = {.ptr = watcher}};
  return epoll_ctl(set, EPOLL_CTL_ADD, socket, &interest) == 0;
}

void unwatch_socket(int set, int socket) { epoll_ctl(set, EPOLL_CTL_DEL, socket, nullptr); }

std::span<const SocketEvent> ready_events(int set, SocketEvents& space) {
  std::array<epoll_event, std::tuple_size_v<SocketEvents>> events;
  const int count = std::max(epoll_wait(set, events.data(), static_cast<int>(events.size()), 0), 0);
  std::ranges::transform(std::span(events).first(count), space.begin(), decode);
  return std::span(space).first(count);
}

}  // namespace spillway::detail::os
