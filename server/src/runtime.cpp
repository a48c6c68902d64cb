#include "runtime.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <spillway/this_thread.hpp>

#include "admin/admin.hpp"
#include "admin/overload_log.hpp"
#include "drain.hpp"
#include "os/process.hpp"
#include "os/signal_listener.hpp"
#include "settings/check.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t most_admin_connections = 32;

// The server that this thread belongs to, which cannot finish draining while this thread waits for it.
thread_local const Runtime* owner_of_this_thread = nullptr;

ServerOptions checked(ServerOptions options) {
  check_options(options);
  return options;
}

// The admin port has limits of its own, so that no setting and no overload of the public one can shut it.
ServerOptions admin_options() { return {.max_body_bytes = 64UL << 10U}; }

// Keeps some descriptors back for admin, loops and application.
std::size_t room_for_connections(std::size_t loops, std::size_t downstream_places) {
  const std::size_t limit = os::descriptor_limit();
  const std::size_t kept_back = 64 + most_admin_connections + 5 * loops + 3 * downstream_places;
  return limit - std::min(kept_back, limit * 3 / 4);
}

Handler wrapped(Handler handler, const std::vector<Middleware>& middleware) {
  for (std::size_t index = middleware.size(); index-- > 0 && handler;) {
    handler = [&layer = middleware[index], next = std::move(handler)](const Request& request) {
      return layer(request, next);
    };
  }
  return handler;
}

}  // namespace

Runtime::Runtime(ServerOptions options)
    : log_(options.log_level, options.log_format),
      site_(checked(std::move(options)), log_),
      admin_site_(admin_options(), log_),
      pools_(site_.options, log_, [this] { owner_of_this_thread = this; }) {}

// Pools settle into the loops, and the loops' threads call the pools: so both end before either is destroyed.
Runtime::~Runtime() {
  serving_in_ = 0;
  stop_and_await_handlers();
}

void Runtime::stop_and_await_handlers() {
  stop();
  pools_.shutdown();
  pools_.await_termination();
}

bool Runtime::prepare_for_destruction() {
  if (serving_in_ != 0 && serving_in_ != getpid()) return false;
  if (owner_of_this_thread != this) return true;
  stop_other_handlers(pools_);
  log_.flush();
  return false;
}

// A pool needs its downstream, and so is declared after the server and destroyed before it. One that replaces
// another shares its guard, and one that is made after the start for a moment's use gets none.
void Runtime::guard_connection_pools(Downstream& downstream) {
  const auto stop_first = [this, name = downstream.name()](void*) {
    if (serving_in_ != getpid() || owner_of_this_thread == this) return;
    if (!stop_requests_.wait_for(1, Clock::now())) {
      log_.write(LogLevel::info,
                 "the connection pool of " + name + " is being destroyed, so the server stops");
    }
    stop_and_await_handlers();
  };
  downstream.guard_connection_pools([this, stop_first, shared = std::weak_ptr<void>()]() mutable {
    std::shared_ptr<void> guard = shared.lock();
    if (!guard && !is_started_) shared = guard = std::shared_ptr<void>(this, stop_first);
    return guard;
  });
}

Application& Runtime::application_to_change() {
  if (is_started_) throw std::logic_error("the server has been started, and can no longer be set up");
  return application_;
}

void Runtime::start() {
  prepare();
  launch();
}

void Runtime::run() {
  os::raise_descriptor_limit();
  prepare();
  const SignalListener signals([this](int number) {
    if (number == SIGHUP) {
      log_.write(LogLevel::warn, "SIGHUP is ignored: send SIGTERM to stop the server");
    } else {
      stop_requests_.insist();
    }
  });
  launch();
  fmt::print("listening on {}\n", port_->url());
  if (admin_port_) fmt::print("admin on {}\n", admin_port_->url());
  std::fflush(stdout);
  // To return would be to destroy what the handler is still using.
  if (!await_stop()) std::_Exit(EXIT_FAILURE);
}

bool Runtime::stop() {
  stop_requests_.request();
  return owner_of_this_thread != this && await_stop();
}

void Runtime::prepare() {
  if (is_started_.exchange(true)) throw std::logic_error("a server starts only once");
  build_site();
  open_ports();
  log_.start();
  pools_.prestart();
  for (const auto& [name, pool] : pools_.all()) pools_.describe(pool);
}

void Runtime::build_site() {
  pools_.assign(application_.routes);
  for (Route& route : application_.routes) {
    route.handler = wrapped(std::move(route.handler), application_.middleware);
    site_.router.add(std::move(route));
  }
  site_.hooks = std::move(application_.hooks);
  add_admin_routes(admin_site_.router, *this);
}

void Runtime::open_ports() try {
  constexpr std::size_t most_default_loops = 16;
  const std::size_t loops =
      options().io_threads > 0 ? options().io_threads : std::min((usable_cpus() + 1) / 2, most_default_loops);
  std::size_t places = 0;
  for (const Downstream& downstream : application_.downstreams) places += downstream.stats().capacity;
  const std::size_t room = room_for_connections(loops, places);
  const std::size_t max_connections = options().max_connections > 0 ? options().max_connections : room;

  const auto begin_thread = [this](std::string name) {
    this_thread::set_name(std::move(name));
    owner_of_this_thread = this;
  };
  const auto begin_io = [=](std::size_t loop) { begin_thread("io-" + std::to_string(loop + 1)); };
  const auto begin_admin = [=](std::size_t) { begin_thread("admin"); };
  port_.emplace(site_, PortOptions{with_host(options().listen), loops, max_connections, begin_io});
  if (options().admin_listen.empty()) return;
  admin_port_.emplace(admin_site_,
                      PortOptions{with_host(options().admin_listen), 1, most_admin_connections, begin_admin});
} catch (...) {
  port_.reset();
  throw;
}

void Runtime::launch() {
  const std::scoped_lock lock(launch_mutex_);
  serving_in_ = getpid();
  port_->start();
  if (admin_port_) admin_port_->start();
  stopped_cleanly_ = std::async(std::launch::async, [this] { return watch_and_drain(); });
}

bool Runtime::watch_and_drain() {
  this_thread::set_name("drain");
  std::map<const void*, OverloadLog> overloads;
  const auto look_at = [&](const std::string& kind, const auto& watched) {
    OverloadLog& overload =
        overloads.try_emplace(&watched, kind + watched.name(), site_.router, log_).first->second;
    overload.look(watched.stats().overloaded, watched.group_stats(), Clock::now());
  };
  while (!stop_requests_.wait_for(1, Clock::now() + std::chrono::milliseconds(500))) {
    for (const auto& [name, pool] : pools_.all()) look_at("pool ", pool);
    for (const Downstream& downstream : downstreams()) look_at("downstream ", downstream);
  }

  drain(site_, *port_, pools_, stop_requests_);
  if (admin_port_) {
    admin_port_->drain();
    admin_port_->close();
  }
  return report_end_of_drain(pools_, log_);
}

bool Runtime::await_stop() {
  std::unique_lock lock(launch_mutex_);
  const std::shared_future<bool> stopped_cleanly = stopped_cleanly_;
  lock.unlock();
  return !stopped_cleanly.valid() || stopped_cleanly.get();
}

HttpSnapshot Runtime::http_snapshot() const {
  return {.traffic = port().traffic(),
          .connections = site_.port.connections,
          .buffered_bytes = site_.budget.used()};
}

const Port& Runtime::port() const {
  if (!port_) throw std::logic_error("the server has not been started");
  return *port_;
}

const Port& Runtime::admin_port() const {
  if (!admin_port_) {
    throw std::logic_error("the server has no admin port: give it admin_listen, and start it");
  }
  return *admin_port_;
}

}  // namespace spillway::detail
