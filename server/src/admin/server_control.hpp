#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include <spillway/downstream.hpp>

#include "request/pools.hpp"
#include "request/router.hpp"
#include "telemetry/log.hpp"
#include "telemetry/traffic.hpp"

namespace prometheus {
class Collectable;
}

namespace spillway::detail {

// The public port at one moment.
struct HttpSnapshot {
  std::vector<RouteTraffic> traffic;  // in the order of Traffic
  std::size_t connections = 0;
  std::size_t buffered_bytes = 0;
};

// All that the admin port may see of a running server, and all that it may change.
class ServerControl {
 public:
  using Collectables = std::span<const std::shared_ptr<const prometheus::Collectable>>;

  virtual ~ServerControl() = default;

  [[nodiscard]] virtual const ServerOptions& options() const = 0;
  [[nodiscard]] virtual const Router& router() const = 0;
  [[nodiscard]] virtual bool is_ready() const = 0;
  [[nodiscard]] virtual bool is_draining() const = 0;
  [[nodiscard]] virtual bool is_admin_on_loopback() const = 0;
  [[nodiscard]] virtual HttpSnapshot http_snapshot() const = 0;
  [[nodiscard]] virtual Collectables application_metrics() const = 0;

  // These give snapshots through stats(), and can be given new settings.
  [[nodiscard]] virtual Pools::Map& executors() = 0;
  [[nodiscard]] virtual std::deque<Downstream>& downstreams() = 0;

  [[nodiscard]] virtual Log& log() = 0;
  virtual void log_settings_of(const Executor& pool) = 0;
};

}  // namespace spillway::detail
