#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include <spillway/server.hpp>

#include "clients.hpp"
#include "cors.hpp"
#include "http/memory_budget.hpp"
#include "log.hpp"
#include "router.hpp"

namespace spillway::detail {

class Exchange;

// The application's say in each request, apart from its routes.
struct SiteHooks {
  std::vector<Check> checks;
  std::vector<std::function<std::optional<Response>(const std::exception_ptr&)>> exception_maps;
  std::function<void(const Problem&, Response&)> reshape_problem;
};

// All that the connections of one port share: what is served, and within which limits. Once the port is open,
// only the atomic members change.
class Site {  // NOLINT(clang-analyzer-optin.performance.Padding): the counters have their own cache line
 public:
  Site(ServerOptions settings, Log& server_log);

  // Routes a request whose head has been read. A reply means that no handler is to see it.
  [[nodiscard]] std::optional<Response> screen(Exchange& exchange) const;
  // The reply to an exception, unless it is one that nobody expected.
  [[nodiscard]] std::optional<Response> reply_to(const std::exception_ptr& error) const;
  // Gives a reply what every reply gets, wherever it came from.
  void finish(const Exchange& exchange, Response& response) const;

  // A body that is larger than the whole budget could never be received.
  [[nodiscard]] std::size_t max_body_bytes(const Route* route) const {
    const std::size_t chosen = route != nullptr
                                   ? route->options.max_body_bytes.value_or(options.max_body_bytes)
                                   : options.max_body_bytes;
    return std::min(chosen, std::max(budget.limit(), Charge::free_bytes));
  }

  const ServerOptions options;
  const Clients clients;
  Log& log;
  Router router;
  SiteHooks hooks;

  std::atomic<bool> ready = true;
  std::atomic<bool> draining = false;  // each connection ends with the requests that it has begun to send
  std::atomic<bool> crowded = false;   // a client waits for a place, so the next reply should give one up
  // By when each overdue request that is past its point of no return has had its reply.
  std::atomic<Instant> outcomes_due{};

  alignas(64) std::atomic<std::size_t> connections = 0;
  MemoryBudget budget;

 private:
  [[nodiscard]] std::optional<Response> find_route(Exchange& exchange) const;
  [[nodiscard]] std::optional<Response> check_body(const Exchange& exchange) const;
  [[nodiscard]] std::optional<Response> run_checks(Exchange& exchange) const;
  void reshape(Response& response) const;

  Cors cors_;
};

}  // namespace spillway::detail
