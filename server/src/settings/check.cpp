#include "settings/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "http/text.hpp"
#include "http/url.hpp"
#include "request/clients.hpp"
#include "request/pools.hpp"

namespace spillway::detail {
namespace {

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  if (!holds) throw std::invalid_argument(fmt::format(complaint, std::forward<Arguments>(arguments)...));
}

void check_pool(std::string_view name, const PoolOptions& options) {
  try {
    resolve(options);
  } catch (const std::invalid_argument& complaint) {
    throw std::invalid_argument(fmt::format("pool {}: {}", name, complaint.what()));
  }
}

}  // namespace

bool is_address(std::string_view text) {
  const std::string address = with_host(text);
  const std::optional<Authority> authority = parse_authority(address);
  return authority && authority->port;
}

std::string with_host(std::string_view address) {
  const std::string_view port = address.substr(address.starts_with(':') ? 1 : 0);
  return std::ranges::all_of(port, is_digit) ? "127.0.0.1:" + std::string(port) : std::string(address);
}

void check_options(const ServerOptions& options) {
  require(is_address(options.listen), "listen {}", must_be_an_address);
  require(options.admin_listen.empty() || is_address(options.admin_listen), "admin-listen {}",
          must_be_an_address);
  require(options.io_threads <= most_io_threads, "io-threads must be {} at most", most_io_threads);
  require(options.max_header_bytes >= least_header_bytes && options.max_header_bytes <= most_header_bytes,
          "max-header-bytes must be from {} to {}", least_header_bytes, most_header_bytes);
  require(options.tls_cert.empty() == options.tls_key.empty(), "tls-cert and tls-key must be given together");
  require(std::min({options.header_timeout, options.stall_timeout, options.idle_timeout, options.drain_delay,
                    options.drain_timeout}) >= Duration::zero(),
          "no timeout or delay may be negative");
  std::ignore = Clients(options);

  check_pool(default_pool, options.pool);
  std::map<std::string_view, std::string_view> pool_of_route;
  for (const auto& [name, pool] : options.pools) {
    require(is_word(name, "-_"), "the pool '{}' needs a name of letters, digits, - and _", name);
    require(name != default_pool,
            "the settings of the default pool belong at the top level, not under pools");
    check_pool(name, pool.options);
    for (const std::string& route : pool.routes) {
      const std::string_view first = pool_of_route.emplace(route, name).first->second;
      require(first == name, "the route '{}' is listed by two pools, {} and {}", route, first, name);
    }
  }
}

}  // namespace spillway::detail
