#pragma once

#include <sys/types.h>

#include <atomic>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <spillway/server.hpp>

#include "admin/server_control.hpp"
#include "port.hpp"
#include "request/pools.hpp"
#include "request/site.hpp"
#include "stop_requests.hpp"
#include "telemetry/log.hpp"

namespace spillway::detail {

// What a program tells its server before it starts.
struct Application {
  std::deque<Downstream> downstreams;  // first, so that they outlive the handlers that use them
  std::vector<Route> routes;
  std::vector<Middleware> middleware;
  SiteHooks hooks;
  std::vector<std::shared_ptr<const prometheus::Collectable>> metrics;
};

// The parts of a Server, and their life: start, serve, drain.
class Runtime final : public ServerControl {
 public:
  explicit Runtime(ServerOptions options);
  ~Runtime() override;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  // Throws std::logic_error once started.
  [[nodiscard]] Application& application_to_change();

  void start();
  void run();
  bool stop();
  // The destructor waits for the server's threads. False if the caller cannot: it is one of them, or is in a
  // forked child. The runtime must then be left to end with the process.
  [[nodiscard]] bool prepare_for_destruction();

  // Has the server stop before the last of a downstream's connection pools is destroyed under its handlers.
  void guard_connection_pools(Downstream& downstream);

  [[nodiscard]] const ServerOptions& options() const override { return site_.options; }
  [[nodiscard]] Log& log() override { return log_; }
  [[nodiscard]] Site& site() { return site_; }
  [[nodiscard]] Pools& pools() { return pools_; }
  [[nodiscard]] std::deque<Downstream>& downstreams() override { return application_.downstreams; }
  [[nodiscard]] const Application& application() const { return application_; }
  // These throw std::logic_error if there is none.
  [[nodiscard]] const Port& port() const;
  [[nodiscard]] const Port& admin_port() const;

 private:
  [[nodiscard]] const Router& router() const override { return site_.router; }
  [[nodiscard]] bool is_ready() const override { return site_.ready; }
  [[nodiscard]] bool is_draining() const override { return site_.port.draining; }
  [[nodiscard]] bool is_admin_on_loopback() const override { return admin_port().is_loopback(); }
  [[nodiscard]] HttpSnapshot http_snapshot() const override;
  [[nodiscard]] Collectables application_metrics() const override { return application_.metrics; }
  [[nodiscard]] Pools::Map& executors() override { return pools_.all(); }
  void log_settings_of(const Executor& pool) override { pools_.describe(pool); }

  // All of a start that the settings or the routes can make fail.
  void prepare();
  void build_site();
  void open_ports();
  // Starts the threads.
  void launch();
  // On a thread of its own: logs overloads until it is asked to stop. False if a handler still runs.
  bool watch_and_drain();
  // What that returned; true at once if it was never launched.
  bool await_stop();
  void stop_and_await_handlers();

  // Zero unless it has started and is not being destroyed. It is first, so that it outlasts the handlers.
  std::atomic<pid_t> serving_in_ = 0;
  Log log_;
  Application application_;
  Site site_;
  Site admin_site_;
  Pools pools_;
  std::optional<Port> port_;
  std::optional<Port> admin_port_;

  std::atomic<bool> is_started_ = false;
  StopRequests stop_requests_;
  std::mutex launch_mutex_;                   // another thread may call stop() while run() is still starting
  std::shared_future<bool> stopped_cleanly_;  // from watch_and_drain()
};

}  // namespace spillway::detail
