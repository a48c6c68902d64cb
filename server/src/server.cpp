#include <spillway/server.hpp>

#include <stdexcept>

#include <spillway/metrics.hpp>

#include "http/text.hpp"
#include "runtime.hpp"

namespace spillway {

Server::Server(ServerOptions options) : runtime_(new detail::Runtime(std::move(options))) {}

Server::~Server() {
  if (runtime_->prepare_for_destruction()) delete runtime_;
}

void Server::route(Method method, std::string pattern, Handler handler, RouteOptions options) {
  if (options.timeout && *options.timeout < Duration::zero()) {
    throw std::invalid_argument("the timeout of the route " + pattern + " cannot be negative");
  }
  runtime_->application_to_change().routes.push_back({.method = method,
                                                      .pattern = std::move(pattern),
                                                      .handler = std::move(handler),
                                                      .options = std::move(options)});
}

void Server::get(std::string pattern, Handler handler, RouteOptions options) {
  route(Method::get, std::move(pattern), std::move(handler), std::move(options));
}
void Server::post(std::string pattern, Handler handler, RouteOptions options) {
  route(Method::post, std::move(pattern), std::move(handler), std::move(options));
}
void Server::put(std::string pattern, Handler handler, RouteOptions options) {
  route(Method::put, std::move(pattern), std::move(handler), std::move(options));
}
void Server::patch(std::string pattern, Handler handler, RouteOptions options) {
  route(Method::patch, std::move(pattern), std::move(handler), std::move(options));
}
void Server::del(std::string pattern, Handler handler, RouteOptions options) {
  route(Method::del, std::move(pattern), std::move(handler), std::move(options));
}

void Server::use(Middleware middleware) {
  runtime_->application_to_change().middleware.push_back(std::move(middleware));
}

void Server::before_queue(Check check) {
  runtime_->application_to_change().hooks.checks.push_back(std::move(check));
}

void Server::add_exception_map(std::function<std::optional<Response>(const std::exception_ptr&)> map) {
  runtime_->application_to_change().hooks.exception_maps.push_back(std::move(map));
}

void Server::on_problem(std::function<void(const Problem&, Response&)> reshape) {
  runtime_->application_to_change().hooks.reshape_problem = std::move(reshape);
}

Downstream& Server::add_downstream(DownstreamOptions options) {
  std::deque<Downstream>& downstreams = runtime_->application_to_change().downstreams;
  if (!detail::is_word(options.name, "-_") ||
      std::ranges::count(downstreams, options.name, &Downstream::name) > 0) {
    throw std::invalid_argument("the downstream '" + options.name +
                                "' needs a name of its own, of letters, digits, - and _");
  }
  Downstream& downstream = downstreams.emplace_back(std::move(options));
  runtime_->guard_connection_pools(downstream);
  return downstream;
}

void Server::run() { runtime_->run(); }
void Server::start() { runtime_->start(); }
bool Server::stop() { return runtime_->stop(); }
void Server::set_ready(bool ready) { runtime_->site().ready = ready; }

std::uint16_t Server::port() const { return runtime_->port().number(); }
std::uint16_t Server::admin_port() const { return runtime_->admin_port().number(); }
std::string Server::url() const { return runtime_->port().url(); }
Executor& Server::pool(std::string_view name) { return runtime_->pools().named(name); }
void Server::log(LogLevel level, std::string_view message) { runtime_->log().write(level, message); }

void add_metrics(Server& server, std::shared_ptr<const prometheus::Collectable> metrics) {
  if (!metrics) throw std::invalid_argument("add_metrics was given a null pointer");
  runtime_of(server).application_to_change().metrics.push_back(std::move(metrics));
}

}  // namespace spillway
