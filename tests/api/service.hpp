#pragma once

#include <atomic>
#include <stdexcept>

#include <spillway/executor.hpp>
#include <spillway/json.hpp>
#include <spillway/server.hpp>
#include <spillway/this_thread.hpp>

#include "support/testing.hpp"

namespace spillway::test {

using testing::ThrowsMessage;

// A Server on free ports, which starts when it is first asked for something.
class Service : public Server {
 public:
  explicit Service(ServerOptions options = {}) : Server(on_free_ports(std::move(options))) {}

  Client connect() {
    if (!std::exchange(is_started_, true)) start();
    return Client(port());
  }
  // A connection on which a GET has been sent.
  Client begin(std::string_view target, std::string_view headers = {}) {
    Client client = connect();
    client.send(request("GET", target, {}, headers));
    return client;
  }
  Reply fetch(std::string_view target, std::string_view headers = {}) {
    return begin(target, headers).read_reply();
  }
  Reply ask(std::string_view method, std::string_view target, std::string_view body = {},
            std::string_view headers = {}) {
    return connect().ask(request(method, target, body, headers));
  }
  Reply admin(std::string_view target) {
    connect();
    return test::get(admin_port(), target);
  }

  // Holds a worker of the default pool until the client vanishes. The route is "/hold", with `hold`.
  Client occupy_worker() {
    const std::size_t before = pool().stats().active;
    Client client = begin("/hold");
    EXPECT_TRUE(eventually([&] { return pool().stats().active > before; }));
    return client;
  }
  [[nodiscard]] bool counts(Outcome outcome, std::uint64_t tasks) {
    return eventually([&] { return pool().stats().tasks[outcome] == tasks; });
  }

 private:
  static ServerOptions on_free_ports(ServerOptions options) {
    options.listen = options.admin_listen = "127.0.0.1:0";
    options.drain_timeout = 1ms;
    return options;
  }

  bool is_started_ = false;
};

inline Handler says(const std::string& words) {
  return [words](const Request&) { return text(words); };
}

inline Response hold(const Request& request) {
  this_thread::sleep_for(patience, request.stop_token());
  return text("let go");
}

template <class Error>
Handler throws(const Error& error) {
  return [error](const Request&) -> Response { throw error; };
}

// Such as "400 limit" for a problem that names its field; the body for any other reply.
inline std::string body_or_field(const Reply& reply) {
  if (reply.status < 400) return reply.body;
  return std::to_string(reply.status) + " " + reply.json().value("field", "");
}

inline std::string detail_of(const Reply& reply) { return reply.json().at("detail"); }

}  // namespace spillway::test
