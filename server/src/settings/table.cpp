#include "settings/table.hpp"

#include <memory>
#include <stdexcept>

#include "request/pools.hpp"
#include "settings/check.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t most_workers = 1'000'000;

// A setting for an option that may be unset, and then has the value that the pool resolves.
template <class Value, class... Bounds>
Setting pool_setting(std::string name, PoolOptions& options, std::optional<Value> PoolOptions::* option,
                     Value PoolSettings::* resolved, std::string help, Bounds... bounds) {
  const auto scratch = std::make_shared<Value>();
  Setting bound = setting(std::move(name), *scratch, std::move(help), static_cast<std::size_t>(bounds)...);
  bound.assign = [&options, option, scratch, parse = bound.assign](std::string_view text) {
    parse(text);
    options.*option = *scratch;
  };
  bound.show = [&options, resolved, scratch, show = bound.show] {
    *scratch = resolve(with_server_defaults(options)).*resolved;
    return show();
  };
  return bound;
}

Setting following_unless_set(const std::optional<std::size_t>& option, Setting bound) {
  bound.follows = [&option] { return !option; };
  return bound;
}

Setting address_setting(std::string name, std::string& variable, std::string help) {
  Setting address = setting(std::move(name), variable, std::move(help));
  address.placeholder = "HOST:PORT";
  address.assign = [&variable](std::string_view text) {
    if (!text.empty() && !is_address(text)) throw std::invalid_argument(std::string(must_be_an_address));
    variable = text.empty() ? "" : with_host(text);
  };
  return address;
}

}  // namespace

std::vector<Setting> pool_settings(PoolOptions& options) {
  using Chosen = PoolOptions;
  using Resolved = PoolSettings;
  const auto declare = [&options](std::string name, auto... rest) {
    return pool_setting(std::move(name), options, rest...);
  };
  return {
      following_unless_set(options.max,
                           declare("max", &Chosen::max, &Resolved::max,
                                   "Maximum number of workers; if unset, at least core", 1, most_workers)),
      following_unless_set(
          options.core,
          declare("core", &Chosen::core, &Resolved::core,
                  "Workers started before anything queues; left unset, it follows max", 0, most_workers)),
      declare("queue", &Chosen::queue, &Resolved::queue,
              "Requests that may wait: 0 for direct hand-off, or unbounded", 0, unbounded),
      declare("policy", &Chosen::policy, &Resolved::policy, "When workers and queue are full"),
      declare("worker-keep-alive", &Chosen::keep_alive, &Resolved::keep_alive,
              "Idle time after which a worker above core retires"),
      declare("core-timeout", &Chosen::core_timeout, &Resolved::core_timeout,
              "Core workers retire too, down to none"),
      declare("prestart", &Chosen::prestart, &Resolved::prestart, "Start the core workers at once"),
      declare("growth", &Chosen::growth, &Resolved::growth,
              "Whether to queue or add a worker when the core workers are busy"),
      declare("order", &Chosen::order, &Resolved::order,
              "In an overload, share the pool and serve the newest first, or do neither"),
      declare("limit", &Chosen::limit, &Resolved::limit,
              "Always run up to max at once, or fewer while they slow each other"),
      declare("queue-timeout", &Chosen::queue_timeout, &Resolved::queue_timeout, "Longest wait for a worker"),
      declare("request-timeout", &Chosen::request_timeout, &Resolved::request_timeout,
              "Longest time for a request, waiting and running together"),
      declare("stuck-after", &Chosen::stuck_after, &Resolved::stuck_after,
              "A handler that runs longer is reported"),
  };
}

std::vector<Setting> downstream_settings(DownstreamStats& downstream) {
  return {setting("capacity", downstream.capacity, "Places", 1, most_workers),
          setting("timeout", downstream.timeout, "Longest wait for a permit"),
          setting("order", downstream.order,
                  "In an overload, share the places and serve the newest first, or do neither")};
}

std::vector<Setting> server_settings(ServerOptions& options) {
  std::vector<Setting> all;
  const auto group = [&all](const char* name, std::vector<Setting> settings) {
    for (Setting& member : settings) all.emplace_back(std::move(member)).group = name;
  };
  group("Listening",
        {address_setting("listen", options.listen, "Public address; port 0 picks a free one"),
         address_setting("admin-listen", options.admin_listen, "Metrics, health, the live page and control"),
         setting("io-threads", options.io_threads,
                 "Threads for network I/O; 0 is one for every two usable CPUs", 0, most_io_threads),
         setting("mode", options.mode, "Bounded pools, or the baseline to compare them with")});
  group("The default pool", pool_settings(options.pool));
  group("Limits on clients",
        {setting("header-timeout", options.header_timeout, "Longest time to receive a request's headers"),
         setting("stall-timeout", options.stall_timeout,
                 "Longest time in which a body or a response moves less than 1 KiB"),
         setting("idle-timeout", options.idle_timeout, "Longest time between requests on a connection"),
         size_setting("max-header-bytes", options.max_header_bytes,
                      "Largest size of a request's first line and headers", least_header_bytes,
                      most_header_bytes),
         size_setting("max-body-bytes", options.max_body_bytes, "Largest size of a request's body"),
         size_setting("max-buffered-bytes", options.max_buffered_bytes,
                      "Memory for all requests and responses together"),
         setting("max-connections", options.max_connections,
                 "Most open connections; 0 is as many as the descriptor limit allows")});
  group("Telling clients apart",
        {setting("trusted-proxies", options.trusted_proxies,
                 "Addresses and CIDR ranges whose X-Forwarded-For counts"),
         setting("client-header", options.client_header, "Header that names the client, such as X-Tenant")});
  group("Stopping", {setting("drain-delay", options.drain_delay,
                             "After SIGTERM, how long to go on serving while /readyz fails"),
                     setting("drain-timeout", options.drain_timeout,
                             "After that delay, how long accepted requests have to finish")});
  group("Security", {secret_setting("admin-token", options.admin_token,
                                    "Bearer token for changes through the admin port"),
                     setting("tls-cert", options.tls_cert, "PEM file with the certificate chain, for HTTPS"),
                     setting("tls-key", options.tls_key, "PEM file with its key")});
  group("Logging", {setting("log-level", options.log_level, "Lowest level that is logged"),
                    setting("log-format", options.log_format, "Format of the log on standard error"),
                    setting("access-log", options.access_log, "Log a line of JSON for each request")});
  return all;
}

}  // namespace spillway::detail
