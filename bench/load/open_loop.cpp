// An open-loop load generator: it sends each request when it is due, however many are still unanswered.
//
//   open_loop PORT < schedule > outcomes
//
// schedule.hpp has the formats. Latency and patience count from when the request was due, so that the
// generator's own lag never flatters the server. harness/open_loop.py drives it.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "connections.hpp"

namespace load {
namespace {

namespace http = beast::http;

// What gets this far is a fault of the generator (no descriptors left), and would make the figures wrong.
void end_run_on_failure(const std::exception_ptr& failure) {
  if (failure) std::rethrow_exception(failure);
}

class Player {
 public:
  explicit Player(unsigned short port) : connections_(loop_, port) {}

  // Returns when every request has its outcome.
  void play(std::span<Request> schedule) {
    start_ = Clock::now();
    for (const Request& request : schedule) end_ = std::max(end_, start_ + request.due + request.patience);
    asio::co_spawn(loop_, send_when_due(schedule), end_run_on_failure);
    loop_.run();
  }

 private:
  asio::awaitable<void> send_when_due(std::span<Request> schedule) {
    asio::steady_timer timer(loop_);
    for (Request& request : schedule) {
      if (start_ + request.due > Clock::now()) {
        timer.expires_at(start_ + request.due);
        co_await timer.async_wait(asio::use_awaitable);
      }
      asio::co_spawn(loop_, ask_until_served(&request), end_run_on_failure);
    }
  }

  asio::awaitable<void> ask_until_served(Request* request) {
    const Clock::time_point due = start_ + request->due;
    request->lag = Clock::now() - due;
    co_await exchange(request, due + request->patience);
    for (unsigned retry = 0; retry < request->retries && request->status != 200; ++retry) {
      co_await exchange(request, Clock::now() + request->patience);
    }
    request->latency = Clock::now() - due;
  }

  asio::awaitable<void> exchange(Request* request, Clock::time_point gives_up) {
    Connection connection = connections_.take(request->client);
    request->connection = connection.number;
    connection.stream.expires_at(request->closes ? gives_up : end_);  // The stream then closes its socket.

    http::request<http::empty_body> message(http::verb::get, request->path, 11);
    message.set(http::field::host, "localhost");
    beast::flat_buffer buffer;
    http::response<http::string_body> reply;
    try {
      if (!std::exchange(connection.connected, true)) {
        co_await connection.stream.async_connect(connections_.server(), asio::use_awaitable);
      }
      co_await http::async_write(connection.stream, message, asio::use_awaitable);
      co_await http::async_read(connection.stream, buffer, reply, asio::use_awaitable);
      const bool is_in_vain =
          !request->closes && reply.result() == http::status::ok && Clock::now() > gives_up;
      request->status = is_in_vain ? client_left : static_cast<int>(reply.result_int());
      if (reply.keep_alive()) connections_.give_back(request->client, std::move(connection));
    } catch (const beast::system_error& error) {
      if (error.code() == boost::system::errc::address_not_available) throw;  // Out of ports: our fault.
      request->status = error.code() == beast::error::timeout ? client_left : connection_failed;
    }
  }

  asio::io_context loop_{1};
  Connections connections_;
  Clock::time_point start_;
  Clock::time_point end_;
};

void run(std::span<char*> arguments) {
  if (arguments.size() != 2) throw std::invalid_argument("expected PORT");
  Player player(static_cast<unsigned short>(std::stoi(arguments[1])));
  std::vector<Request> schedule = read_schedule(std::cin);
  player.play(schedule);
  write_outcomes(schedule, std::cout);
}

}  // namespace
}  // namespace load

int main(int argc, char** argv) try {
  load::run({argv, argv + argc});
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << "open_loop: " << error.what() << '\n';
  return EXIT_FAILURE;
}
