#pragma once

#include <stop_token>
#include <string_view>

namespace spillway {

namespace detail {
class BodyChannel;
}

struct ServerSentEvent {
  std::string_view data{};  // may have several lines
  std::string_view name{};
  std::string_view id{};
};

// The body of a reply that is sent while it is made. For the worker that was given it.
class Stream {
 public:
  explicit Stream(detail::BodyChannel& channel) : channel_(channel) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Blocks while the client is behind. Throws Stopped once it has left or stalled, or a drain ends it: let
  // that exception pass, and it ends the stream.
  void write(std::string_view bytes);
  // Throws std::invalid_argument if the name or the id has a line break.
  void send(const ServerSentEvent& event);

  // Set in the same cases, for waits between writes.
  [[nodiscard]] const std::stop_token& stop_token() const;

 private:
  detail::BodyChannel& channel_;
};

}  // namespace spillway
