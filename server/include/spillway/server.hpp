#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <spillway/downstream.hpp>
#include <spillway/request.hpp>
#include <spillway/response.hpp>
#include <spillway/server_options.hpp>

namespace spillway {

class Executor;
namespace detail {
class Runtime;
}

// Runs on a worker, and may block. Many run at once, so whatever they share needs its own locking.
using Handler = std::function<Response(const Request&)>;
using Middleware = std::function<Response(const Request&, const Handler& next)>;
// Runs on an I/O thread before the body is read, and must not block. A reply that it returns is the answer.
using Check = std::function<std::optional<Response>(const Request&)>;

struct RouteOptions {
  std::string pool = "default";
  std::optional<Duration> timeout{};            // in place of the pool's request_timeout
  std::optional<std::size_t> max_body_bytes{};  // in place of the server's
  Priority priority = Priority::normal;         // in an overload; a check may change it
  bool allow_cross_origin = false;              // any site's page may post to it, with its visitor's cookies
  bool allow_encoded_body = false;              // the handler undoes a Content-Encoding itself
};

// An HTTP server whose handlers run on bounded pools. One thread sets it up and starts it. From then on the
// set-up members throw std::logic_error, and any thread may call the others. It has no thread before it
// starts, so until then the process may become a daemon.
class Server {
 public:
  // Throws std::invalid_argument, naming the option, if the options make no sense.
  explicit Server(ServerOptions options = {});
  // Stops, and waits for every handler. If it is a handler that ends the process, the others are told to stop
  // and get a second to do so.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // A pattern is a path in which {name} stands for one segment, and a final {name...} for all the rest. Where
  // several match, a literal segment beats {name}, which beats {name...}. GET also answers HEAD.
  void route(Method method, std::string pattern, Handler handler, RouteOptions options = {});
  void get(std::string pattern, Handler handler, RouteOptions options = {});
  void post(std::string pattern, Handler handler, RouteOptions options = {});
  void put(std::string pattern, Handler handler, RouteOptions options = {});
  void patch(std::string pattern, Handler handler, RouteOptions options = {});
  void del(std::string pattern, Handler handler, RouteOptions options = {});

  // Wraps every handler, on its worker. The first to be added is the outermost.
  void use(Middleware middleware);
  // Sees each request that has a route, before it takes a place in the queue.
  void before_queue(Check check);

  // Turns an exception from a handler into its reply. The first mapping that fits is used.
  template <class Error>
  void on_exception(std::function<Response(const Error&)> map) {
    add_exception_map([map = std::move(map)](const std::exception_ptr& thrown) -> std::optional<Response> {
      try {
        std::rethrow_exception(thrown);
      } catch (const Error& error) {
        return map(error);
      } catch (...) {
        return std::nullopt;
      }
    });
  }
  // Reshapes every problem reply, the server's own too. The status stays, and so do the headers that it does
  // not set. It runs on an I/O thread, and must not block.
  void on_problem(std::function<void(const Problem&, Response&)> reshape);

  // A semaphore that appears in the metrics, and lives as long as the server.
  Downstream& add_downstream(DownstreamOptions options);

  // Starts, prints its addresses, serves until SIGINT, SIGTERM or stop(), and drains. If a handler will not
  // stop even then, it logs the route and ends the process with status 1. Throws as start() does. It raises
  // the limit on descriptors, and logs a SIGHUP that would otherwise end the process.
  void run();
  // Returns once the ports accept, and changes no signal, limit or allocator setting of the process. Throws
  // std::invalid_argument for routes that conflict or name no pool, and std::runtime_error for a port or a
  // certificate that cannot be had.
  void start();
  // Drains. False if a handler still runs after that. A server does not start again.
  bool stop();

  // While false, /readyz fails and requests get a 503.
  void set_ready(bool ready);

  // The real ones, once started.
  [[nodiscard]] std::uint16_t port() const;
  [[nodiscard]] std::uint16_t admin_port() const;
  [[nodiscard]] std::string url() const;

  // Throws std::invalid_argument if there is none of that name.
  [[nodiscard]] Executor& pool(std::string_view name = "default");

  // To the server's log, as one line whatever it holds. It never blocks, and a flood is thinned out.
  void log(LogLevel level, std::string_view message);

 private:
  friend detail::Runtime& runtime_of(Server& server) { return *server.runtime_; }

  void add_exception_map(std::function<std::optional<Response>(const std::exception_ptr&)> map);

  // Owned. If a handler ends the process, it is left in place for the threads that still use it.
  detail::Runtime* runtime_;
};

}  // namespace spillway
