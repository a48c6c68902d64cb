// The generator's connections to a server on loopback, pooled as a proxy or an HTTP client library pools
// them.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <map>
#include <system_error>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/tcp_stream.hpp>

#include "schedule.hpp"

namespace load {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;

struct Connection {
  beast::tcp_stream stream;
  unsigned number = 0;
  bool connected = false;
};

// For the thread that runs the loop only.
class Connections {
 public:
  Connections(asio::io_context& loop, unsigned short port)
      : loop_(&loop), server_(asio::ip::address_v4::loopback(), port) {}

  [[nodiscard]] const tcp::endpoint& server() const { return server_; }

  // The client's connection that was used last, or else a new one, which the caller connects.
  Connection take(unsigned client) {
    for (std::vector<Connection>& idle = idle_[client]; !idle.empty();) {
      Connection connection = std::move(idle.back());
      idle.pop_back();
      if (!closed_by_server(connection.stream.socket())) return connection;
    }
    const unsigned number = opened_++;
    return {.stream = beast::tcp_stream(open(address_of(client, number))), .number = number};
  }

  void give_back(unsigned client, Connection connection) { idle_[client].push_back(std::move(connection)); }

 private:
  static bool closed_by_server(tcp::socket& socket) {
    char byte = 0;
    return recv(socket.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) >= 0 || errno != EAGAIN;
  }

  // A client that closes first keeps its port for a while, and one address has only 28,000. So a connection
  // chooses its port only as it connects.
  tcp::socket open(unsigned address) {
    tcp::socket socket(*loop_, tcp::v4());
    const int on = 1;
    if (setsockopt(socket.native_handle(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on) != 0) {
      throw std::system_error(errno, std::generic_category(), "IP_BIND_ADDRESS_NO_PORT");
    }
    socket.bind({asio::ip::address_v4(address), 0});
    return socket;
  }

  asio::io_context* loop_;
  tcp::endpoint server_;
  std::map<unsigned, std::vector<Connection>> idle_;
  unsigned opened_ = 0;
};

}  // namespace load
