#include "request/pools.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include <spillway/setting.hpp>

namespace spillway::detail {

void check_listed_routes(const ServerOptions& options, std::span<const Route> routes) {
  for (const auto& [name, pool] : options.pools) {
    for (const std::string& pattern : pool.routes) {
      if (std::ranges::find(routes, pattern, &Route::pattern) != routes.end()) continue;
      throw std::invalid_argument(
          fmt::format("pool {} lists the route '{}', and there is no such route", name, pattern));
    }
  }
}

Pools::Pools(const ServerOptions& options, Log& log, const std::function<void()>& on_worker_start)
    : options_(options), log_(log) {
  const auto add = [&](const std::string& name, const PoolOptions& chosen) {
    PoolSetup setup{.name = name, .timings = true, .hooks = {.on_worker_start = on_worker_start}};
    setup.hooks.on_error = [&log](std::string_view source, const std::exception_ptr& error) {
      log.write_failure(source, error);
    };
    setup.hooks.on_stuck = [&log, name](std::string_view route, Duration running_for) {
      log.write(LogLevel::warn, fmt::format("{} is stuck: it has held a worker of pool {} for {:.1f}s", route,
                                            name, in_seconds(running_for)));
    };
    const PoolOptions of_mode = options.mode == Mode::pool ? PoolOptions{} : thread_per_request;
    PoolOptions complete = with_server_defaults(chosen).with(of_mode);
    const bool prestarts = std::exchange(complete.prestart, std::nullopt).value_or(false);
    Executor& pool = pools_.try_emplace(name, complete, std::move(setup)).first->second;
    if (prestarts) to_prestart_.push_back(&pool);
  };
  add(std::string(default_pool), options.pool);
  for (const auto& [name, pool] : options.pools) add(name, pool.options);
}

void Pools::prestart() {
  for (Executor* pool : to_prestart_) pool->reconfigure({.prestart = true});
}

Executor& Pools::named(std::string_view name) {
  const auto found = pools_.find(name);
  if (found == pools_.end()) throw std::invalid_argument(fmt::format("there is no pool named '{}'", name));
  return found->second;
}

void Pools::assign(std::vector<Route>& routes) {
  check_listed_routes(options_, routes);
  for (const auto& [name, pool] : options_.pools) {
    for (const std::string& pattern : pool.routes) {
      for (Route& route : routes) {
        if (route.pattern == pattern) route.options.pool = name;
      }
    }
  }
  for (Route& route : routes) route.pool = &named(route.options.pool);
}

void Pools::describe(const Executor& pool) const {
  const PoolSettings settings = pool.stats().settings;
  const auto say = [&](LogLevel level, const std::string& text) {
    log_.write(level, "pool " + pool.name() + ": " + text);
  };
  if (options_.mode == Mode::thread_per_request) {
    say(LogLevel::info, "a thread for each request, without bound");
    return;
  }
  say(LogLevel::info,
      fmt::format("core {}, max {}, queue {}, policy {}", settings.core, show_count(settings.max),
                  show_count(settings.queue), name_of(settings.policy)));
  const std::size_t before_queueing = std::max<std::size_t>(settings.core, 1);
  const bool queues_before_growing =
      settings.max > before_queueing && settings.queue > 0 && settings.growth != Growth::workers_first;
  if (!queues_before_growing) return;
  if (settings.queue == unbounded) {
    say(LogLevel::warn,
        fmt::format("max has no effect on an unbounded queue, which is never full: the pool stays at {} "
                    "workers. Bound the queue, or set growth to workers-first",
                    before_queueing));
  } else {
    say(LogLevel::warn,
        fmt::format("workers above core ({}) start only when the queue is full ({} requests). "
                    "To start them sooner, set growth to workers-first",
                    settings.core, settings.queue));
  }
}

void Pools::shutdown() {
  for (auto& [name, pool] : pools_) pool.shutdown();
}

void Pools::shutdown_now() {
  for (auto& [name, pool] : pools_) pool.shutdown_now();
}

void Pools::await_termination() {
  for (auto& [name, pool] : pools_) pool.await_termination(Duration::max());
}

bool Pools::are_terminated() const {
  return std::ranges::all_of(pools_, [](const auto& entry) { return entry.second.is_terminated(); });
}

std::map<std::string, int> Pools::running_by_route() const {
  std::map<std::string, int> counts;
  for (const auto& [name, pool] : pools_) {
    for (const std::string& route : pool.running()) ++counts[route];
  }
  return counts;
}

}  // namespace spillway::detail
