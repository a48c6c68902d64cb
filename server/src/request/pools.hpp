#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <spillway/executor.hpp>
#include <spillway/server_options.hpp>

#include "request/router.hpp"
#include "telemetry/log.hpp"

namespace spillway::detail {

inline constexpr std::string_view default_pool = "default";

// That mode is an executor too: no core, no queue, no max, and workers that retire after one task.
inline constexpr PoolOptions thread_per_request{.core = 0,
                                                .max = unbounded,
                                                .queue = 0,
                                                .policy = Policy::abort,
                                                .keep_alive = Duration::zero(),
                                                .limit = Limit::fixed};

// With server_pool_defaults for what is unset. But stuck_after stays as far beyond a longer request_timeout
// as it is by default, since a request is not stuck while it has time left.
inline PoolOptions with_server_defaults(const PoolOptions& chosen) {
  PoolOptions options = server_pool_defaults.with(chosen);
  const Duration more_time = *options.request_timeout - *server_pool_defaults.request_timeout;
  if (!chosen.stuck_after && more_time > Duration::zero()) {
    options.stuck_after = std::min(*options.stuck_after, Duration::max() - more_time) + more_time;
  }
  return options;
}

// Throws std::invalid_argument unless each pattern that a pool lists is that of a route.
void check_listed_routes(const ServerOptions& options, std::span<const Route> routes);

// A server's pools, by name. Any thread may call it.
class Pools {
 public:
  using Map = std::map<std::string, Executor, std::less<>>;

  // It starts no thread, so the process may still fork.
  Pools(const ServerOptions& options, Log& log, const std::function<void()>& on_worker_start);

  // Starts the workers of those that have the option `prestart`.
  void prestart();

  [[nodiscard]] Map& all() { return pools_; }
  // Throws std::invalid_argument if there is none.
  [[nodiscard]] Executor& named(std::string_view name);

  // Gives each route its pool. Throws std::invalid_argument if the settings name a route that is not there.
  void assign(std::vector<Route>& routes);

  // Logs the settings, and warns of those that seldom do what people expect.
  void describe(const Executor& pool) const;

  // As for an Executor, but of them all.
  void shutdown();
  void shutdown_now();
  void await_termination();
  [[nodiscard]] bool are_terminated() const;
  [[nodiscard]] std::map<std::string, int> running_by_route() const;

 private:
  const ServerOptions& options_;
  Log& log_;
  Map pools_;
  std::vector<Executor*> to_prestart_;
};

}  // namespace spillway::detail
