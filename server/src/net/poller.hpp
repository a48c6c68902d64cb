#pragma once

#include <boost/asio/posix/basic_stream_descriptor.hpp>

#include "net/asio.hpp"
#include "os/epoll.hpp"

namespace spillway::detail {

// The connections of a loop, as one epoll set for Asio to wait on. For its loop's thread.
//
// Asio does not say what it has learnt about a socket of its own. So it must follow each request with a read
// that finds nothing, in case the client's end came with it; here the event tells.
class Poller {
 public:
  class Watcher {
   public:
    virtual ~Watcher() = default;
    // on_ready() is about to follow.
    virtual void prefetch() const = 0;
    // For each change. It may destroy this watcher, but no other.
    virtual void on_ready(const os::SocketEvent& event) = 0;
  };

  // Throws std::system_error if there is no descriptor for it.
  explicit Poller(const IoExecutor& executor);

  // False if the kernel has no room.
  [[nodiscard]] bool add(int socket, Watcher& watcher);
  // Before the socket is closed, which would not do while a child process has a copy.
  void remove(int socket);

  [[nodiscard]] IoExecutor executor() { return set_.get_executor(); }

 private:
  void await_events();
  void dispatch_events();

  asio::posix::basic_stream_descriptor<IoExecutor> set_;
};

}  // namespace spillway::detail
