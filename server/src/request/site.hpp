#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include <spillway/server.hpp>

#include "http/memory_budget.hpp"
#include "net/port_state.hpp"
#include "request/clients.hpp"
#include "request/cors.hpp"
#include "request/router.hpp"
#include "telemetry/log.hpp"

namespace spillway::detail {

class Exchange;
class HandlerTask;

// The application's say in each request, apart from its routes.
struct SiteHooks {
  std::vector<Check> checks;
  std::vector<std::function<std::optional<Response>(const std::exception_ptr&)>> exception_maps;
  std::function<void(const Problem&, Response&)> reshape_problem;
};

// All that the connections of one port share: what is served, and within which limits. Once the port is open,
// only the atomic members change.
class Site {  // NOLINT(clang-analyzer-optin.performance.Padding): PortState is aligned to a cache line
 public:
  Site(ServerOptions settings, Log& server_log);

  // Routes a request whose head has been read. A reply means that no handler is to see it.
  [[nodiscard]] std::optional<Response> admit(Exchange& exchange) const;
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
  // By when each overdue request that is past its point of no return has had its reply.
  std::atomic<Instant> outcomes_due{};

  PortState port;
  MemoryBudget budget;

 private:
  [[nodiscard]] std::optional<Response> check_body(const HandlerTask& task) const;
  [[nodiscard]] std::optional<Response> run_checks(HandlerTask& task) const;
  void reshape(Response& response) const;

  Cors cors_;
};

}  // namespace spillway::detail
