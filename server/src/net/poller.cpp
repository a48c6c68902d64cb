#include "net/poller.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <span>
#include <system_error>

namespace spillway::detail {
namespace {

int make_epoll_set() {
  const int set = epoll_create1(EPOLL_CLOEXEC);
  if (set < 0) throw std::system_error(errno, std::generic_category(), "cannot make an epoll set");
  return set;
}

Poller::Watcher& watcher_of(const epoll_event& event) {
  return *static_cast<Poller::Watcher*>(event.data.ptr);
}

}  // namespace

Poller::Poller(const IoExecutor& executor) : set_(executor, make_epoll_set()) { await_events(); }

bool Poller::add(int socket, Watcher& watcher) {
  epoll_event interest{.events = EPOLLIN | EPOLLOUT | EPOLLPRI | EPOLLRDHUP | EPOLLET,
                       .data = {.ptr = &watcher}};
  return epoll_ctl(set_.native_handle(), EPOLL_CTL_ADD, socket, &interest) == 0;
}

void Poller::remove(int socket) { epoll_ctl(set_.native_handle(), EPOLL_CTL_DEL, socket, nullptr); }

// A wait ends at once if events were left over.
void Poller::await_events() {
  set_.async_wait(asio::posix::descriptor_base::wait_read, [this](const ErrorCode& cancelled) {
    if (cancelled) return;
    dispatch_events();
    await_events();
  });
}

void Poller::dispatch_events() {
  constexpr int most_in_a_turn = 128;
  std::array<epoll_event, most_in_a_turn> events;
  const int count = epoll_wait(set_.native_handle(), events.data(), most_in_a_turn, 0);
  const std::span ready = std::span(events).first(std::max(count, 0));
  // Thousands of connections do not fit in the cache. This way their misses overlap.
  for (const epoll_event& event : ready) watcher_of(event).prefetch();
  for (const epoll_event& event : ready) watcher_of(event).on_ready(event.events);
}

}  // namespace spillway::detail
