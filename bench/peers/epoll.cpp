// The limit for any server: one thread, no parser and no pool. Each blank line in what a read brings is taken
// for the end of a request, and gets the reply to /hello. So a request, or a pipeline of them, costs one
// read, one write and a share of epoll_wait. A POST gets its body back.
#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "peer.hpp"

namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

void set_option(int socket, int level, int name, int value) {
  checked(setsockopt(socket, level, name, &value, sizeof value), "setsockopt");
}

int listen_on_free_port() {
  const int listener = checked(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  set_option(listener, IPPROTO_TCP, TCP_NODELAY, 1);  // Accepted sockets inherit it.

  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  checked(bind(listener, generic, size), "bind");
  checked(listen(listener, peer::backlog), "listen");
  checked(getsockname(listener, generic, &size), "getsockname");
  peer::announce(ntohs(address.sin_port));
  return listener;
}

// For connections that carry one request each. Without it, this would be no limit.
void spare_packets_and_wake_ups(int listener) {
  set_option(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, 1);
  set_option(listener, IPPROTO_TCP, TCP_QUICKACK, 0);
}

constexpr std::string_view blank_line = "\r\n\r\n";
constexpr std::string_view close_header = "Connection: close\r\n";
constexpr std::string_view length_header = "Content-Length: ";

// What follows the first `mark`, or nullptr. memmem is several times faster than string_view::find here.
const char* after(std::string_view mark, std::string_view text) {
  const void* found = memmem(text.data(), text.size(), mark.data(), mark.size());
  return found == nullptr ? nullptr : static_cast<const char*>(found) + mark.size();
}

std::string head(std::string_view type, std::size_t length, std::string_view more_headers = {}) {
  std::string text = "HTTP/1.1 200 OK\r\nDate: ";
  text.append(peer::date()).append("\r\nContent-Type: ").append(type).append("\r\n").append(more_headers);
  return text.append(length_header).append(std::to_string(length)).append(blank_line);
}

class Loop {
 public:
  [[noreturn]] void run() {
    watch(EPOLL_CTL_ADD, listener_, EPOLLIN);
    std::array<epoll_event, 256> events{};
    while (true) {
      const int ready = epoll_wait(poller_, events.data(), events.size(), -1);
      if (ready < 0 && errno == EINTR) continue;
      refresh_replies();
      for (const epoll_event& event : std::span(events).first(checked(ready, "epoll_wait"))) {
        if (const int descriptor = event.data.fd; descriptor == listener_) {
          accept_all();
        } else if (!serve(descriptor)) {
          echoes_.erase(descriptor);
          close(descriptor);
        }
      }
    }
  }

 private:
  // The body is read straight into the reply, whose memory serves the connection's next request too.
  struct Echo {
    std::string reply;
    std::size_t filled = 0;
    std::size_t sent = 0;
    int gathering = 1;
  };

  void watch(int operation, int descriptor, std::uint32_t events) const {
    epoll_event event{.events = events, .data = {.fd = descriptor}};
    checked(epoll_ctl(poller_, operation, descriptor, &event), "epoll_ctl");
  }

  void accept_all() const {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK)) >= 0;) {
      watch(EPOLL_CTL_ADD, client, EPOLLIN);
    }
  }

  void refresh_replies() {
    if (date_ == peer::date()) return;
    date_ = peer::date();
    hello_ = head(peer::text_plain, peer::hello.size()).append(peer::hello);
    last_hello_ = head(peer::text_plain, peer::hello.size(), close_header).append(peer::hello);
  }

  // These return whether the connection stays open.
  bool serve(int client) {
    if (const auto echo = echoes_.find(client); echo != echoes_.end()) {
      if (echo->second.sent < echo->second.reply.size()) return continue_echo(client, echo->second);
    }
    const ssize_t size = recv(client, buffer_.data(), buffer_.size(), 0);
    if (size <= 0) return false;
    const std::string_view input(buffer_.data(), size);
    return input.starts_with("POST") ? begin_echo(client, input) : greet(client, input);
  }

  bool greet(int client, std::string_view input) {
    const bool last = after(close_header, input) != nullptr;
    if (last && !std::exchange(expects_churn_, true)) spare_packets_and_wake_ups(listener_);
    output_.clear();
    while (const char* rest = after(blank_line, input)) {
      output_ += last ? last_hello_ : hello_;
      input = {rest, input.end()};
    }
    const int flags = MSG_NOSIGNAL | (last ? MSG_MORE : 0);  // The FIN then shares the reply's packet.
    return send(client, output_.data(), output_.size(), flags) == std::ssize(output_) && !last;
  }

  bool begin_echo(int client, std::string_view input) {
    const char* digits = after(length_header, input);
    const char* body = after(blank_line, input);
    if (digits == nullptr || body == nullptr) return false;
    const std::size_t length = std::stoul(std::string(digits, body));
    const std::string start = head(peer::octet_stream, length).append(body, input.end());
    Echo& echo = echoes_[client];
    echo.reply.resize(start.size() - (input.end() - body) + length);
    echo.filled = start.copy(echo.reply.data(), echo.reply.size());
    echo.sent = 0;
    return continue_echo(client, echo);
  }

  // As Spillway does, it sleeps until the rest of a large body has come.
  static void gather(int client, Echo& echo, std::size_t rest) {
    const int count = rest >= 32UL << 10U ? static_cast<int>(std::min(rest, 2UL << 20U)) : 1;
    if (std::exchange(echo.gathering, count) != count) set_option(client, SOL_SOCKET, SO_RCVLOWAT, count);
  }

  bool continue_echo(int client, Echo& echo) const {
    const std::size_t size = echo.reply.size();
    if (echo.filled < size) {
      const ssize_t received = recv(client, &echo.reply[echo.filled], size - echo.filled, 0);
      if (received <= 0) return received < 0 && errno == EAGAIN;
      echo.filled += received;
      gather(client, echo, size - echo.filled);
      if (echo.filled < size) return true;
    }
    const ssize_t sent = send(client, &echo.reply[echo.sent], size - echo.sent, MSG_NOSIGNAL);
    if (sent < 0) return false;
    const bool was_waiting = echo.sent > 0;
    const bool must_wait = (echo.sent += sent) < size;
    if (must_wait != was_waiting) watch(EPOLL_CTL_MOD, client, must_wait ? EPOLLOUT : EPOLLIN);
    return true;
  }

  int listener_ = listen_on_free_port();
  int poller_ = checked(epoll_create1(0), "epoll_create1");
  bool expects_churn_ = false;
  std::array<char, 4096> buffer_{};
  std::string date_;
  std::string hello_;
  std::string last_hello_;
  std::string output_;
  std::unordered_map<int, Echo> echoes_;
};

[[noreturn]] void serve(const peer::Settings& /*unused: there is no pool*/) { Loop().run(); }

}  // namespace

int main(int argc, char** argv) { return peer::run({argv, argv + argc}, serve); }
