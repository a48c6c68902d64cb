#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "request/site.hpp"
#include "telemetry/traffic.hpp"

namespace spillway::detail {

struct PortOptions {
  std::string address;  // HOST:PORT
  std::size_t loops = 1;
  std::size_t max_connections = 0;
  std::function<void(std::size_t loop)> on_thread_start;
};

// A listening socket and the loops that serve a site on it. For one thread at a time, and not one of its own;
// the const members are for any.
class Port {
 public:
  // Listens. Throws std::runtime_error, naming the address or the certificate, if it cannot.
  Port(Site& site, PortOptions options);
  // No pool may still hold one of its requests.
  ~Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;

  void start();

  // The steps of a stop, in order. Each has been done on every loop when it returns.
  void drain();         // stop listening, and close what is idle
  void expire_drain();  // refuse the requests that are still arriving
  void close();         // close everything, and flush the access log

  [[nodiscard]] std::uint16_t number() const;
  [[nodiscard]] std::string url() const;
  [[nodiscard]] bool is_loopback() const;
  // Of all loops together, in the order of Traffic.
  [[nodiscard]] std::vector<RouteTraffic> traffic() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace spillway::detail
