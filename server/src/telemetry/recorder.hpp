#pragma once

#include <optional>
#include <string>

#include "net/event_loop.hpp"
#include "telemetry/access_log.hpp"
#include "telemetry/traffic.hpp"

namespace spillway::detail {

// Counts and logs the finished requests of one event loop. For that loop's thread, except for traffic().
class Recorder {
 public:
  // `access_log` is null if requests are not to be logged.
  Recorder(EventLoop& loop, std::size_t routes, Log* access_log)
      : loop_(loop), traffic_(routes), flush_timer_(loop, [this] { flush(); }) {
    if (access_log != nullptr) access_log_.emplace(*access_log);
  }

  [[nodiscard]] bool has_access_log() const { return access_log_.has_value(); }
  // Empty if there is no access log.
  [[nodiscard]] std::string id_for(const Message& message) {
    return access_log_ ? access_log_->id_for(message) : std::string();
  }

  void record(const RequestRecord& request) {
    traffic_.record(request);
    if (!access_log_) return;
    access_log_->record(request, loop_.now());
    if (flush_timer_.due() == never) flush_timer_.set(loop_.now() + longest_log_delay);
  }

  void flush() {
    if (access_log_) access_log_->flush();
  }

  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

 private:
  static constexpr std::chrono::milliseconds longest_log_delay{50};

  EventLoop& loop_;
  Traffic traffic_;
  std::optional<AccessLog> access_log_;
  Timer flush_timer_;
};

}  // namespace spillway::detail
