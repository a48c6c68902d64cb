#include "net/poller.hpp"

namespace spillway::detail {
namespace {

Poller::Watcher& watcher_of(const os::SocketEvent& event) {
  return *static_cast<Poller::Watcher*>(event.watcher);
}

}  // namespace

Poller::Poller(const IoExecutor& executor) : set_(executor, os::make_epoll_set()) { await_events(); }

bool Poller::add(int socket, Watcher& watcher) {
  return os::watch_socket(set_.native_handle(), socket, &watcher);
}

void Poller::remove(int socket) { os::unwatch_socket(set_.native_handle(), socket); }

// A wait ends at once if events were left over.
void Poller::await_events() {
  set_.async_wait(asio::posix::descriptor_base::wait_read, [this](const ErrorCode& cancelled) {
    if (cancelled) return;
    dispatch_events();
    await_events();
  });
}

void Poller::dispatch_events() {
  os::SocketEvents space;
  const std::span ready = os::ready_events(set_.native_handle(), space);
  // Thousands of connections do not fit in the cache. This way their misses overlap.
  for (const os::SocketEvent& event : ready) watcher_of(event).prefetch();
  for (const os::SocketEvent& event : ready) watcher_of(event).on_ready(event);
}

}  // namespace spillway::detail
