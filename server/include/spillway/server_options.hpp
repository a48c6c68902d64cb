#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <spillway/pool_options.hpp>

namespace spillway {

// `thread_per_request` is the unbounded baseline to compare pools with.
enum class Mode : std::uint8_t { pool, thread_per_request };
enum class LogLevel : std::uint8_t { debug, info, warn, error, off };
enum class LogFormat : std::uint8_t { text, json };

template <>
inline constexpr auto enum_names<Mode> = std::to_array<std::string_view>({"pool", "thread-per-request"});
template <>
inline constexpr auto enum_names<LogLevel> =
    std::to_array<std::string_view>({"debug", "info", "warn", "error", "off"});
template <>
inline constexpr auto enum_names<LogFormat> = std::to_array<std::string_view>({"text", "json"});

// What a server's pools have in place of a bare Executor's fixed limit and lack of timeouts.
inline constexpr PoolOptions server_pool_defaults{.limit = Limit::automatic,
                                                  .queue_timeout = std::chrono::seconds(5),
                                                  .request_timeout = std::chrono::seconds(30),
                                                  .stuck_after = std::chrono::seconds(60)};

struct NamedPool {
  PoolOptions options{};
  // Patterns, such as "/items/{id}", that run here whichever pool their code names.
  std::vector<std::string> routes{};
};

// Lets web pages from other origins call the server. Off while `origins` is empty.
struct CorsOptions {
  std::vector<std::string> origins{};  // such as "https://app.example", or "*" for all
  std::vector<std::string> headers{};  // that a page may send; if empty, whichever it asks for
  std::vector<std::string> exposed_headers{};
  bool credentials = false;  // cookies; not together with "*"
  Duration max_age = std::chrono::minutes(10);
};

// Each of these but `pools` and `cors` is also a flag of the same name. A timeout of zero is off.
struct ServerOptions {
  std::string listen = "127.0.0.1:8080";  // Port 0 picks a free one.
  std::string admin_listen{};             // Metrics, health and control. If empty, there is no admin port.
  std::size_t io_threads = 0;             // 0 is one for every two usable CPUs.
  Mode mode = Mode::pool;

  PoolOptions pool{};  // The one named "default".
  std::map<std::string, NamedPool> pools{};

  Duration header_timeout = std::chrono::seconds(10);  // For a whole request head, however slowly it drips.
  Duration stall_timeout = std::chrono::seconds(30);   // For a body or a reply that moves less than 1 KiB.
  Duration idle_timeout = std::chrono::seconds(75);    // Above a proxy's usual 60s, so that it closes first.
  std::size_t max_header_bytes = 32UL << 10U;
  std::size_t max_body_bytes = 8UL << 20U;
  std::size_t max_buffered_bytes = 256UL << 20U;  // All requests and replies in memory, together.
  std::size_t max_connections = 0;                // 0 is what the descriptor limit allows.

  Duration drain_delay{};  // Not ready but still serving, while load balancers notice.
  Duration drain_timeout = std::chrono::seconds(25);  // Less than the 30s after which Kubernetes kills.

  std::string admin_token{};  // Needed for changes through the admin port. Without one, they need loopback.
  std::string tls_cert{};     // PEM files. With both, the public address speaks HTTPS.
  std::string tls_key{};

  // Addresses and CIDR ranges. Only from these do X-Forwarded-For and X-Forwarded-Proto count.
  std::vector<std::string> trusted_proxies{};
  std::string client_header{};  // Its value names the client for sharing. Without it, the address does.

  LogLevel log_level = LogLevel::info;
  LogFormat log_format = LogFormat::text;
  bool access_log = false;

  CorsOptions cors{};
};

}  // namespace spillway
