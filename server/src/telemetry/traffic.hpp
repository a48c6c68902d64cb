#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <spillway/detail/mutex.hpp>
#include <spillway/histogram.hpp>

#include "telemetry/request_record.hpp"

namespace spillway::detail {

// The replies of one route. Nothing that a client sends can add a series.
struct RouteTraffic {
  struct Series {
    Method method;
    int status;
    std::string reason;
    std::uint64_t count = 0;
  };

  std::vector<Series> series;
  Histogram duration;

  std::uint64_t& count_of(Method method, int status, std::string_view reason) {
    for (Series& candidate : series) {
      if (candidate.status == status && candidate.method == method && candidate.reason == reason) {
        return candidate.count;
      }
    }
    constexpr std::size_t most_series = 200;  // a handler might put anything in a reason
    if (series.size() >= most_series && !reason.empty()) return count_of(method, status, {});
    return series.emplace_back(Series{method, status, std::string(reason)}).count;
  }

  RouteTraffic& operator+=(const RouteTraffic& other) {
    for (const Series& added : other.series) {
      count_of(added.method, added.status, added.reason) += added.count;
    }
    duration += other.duration;
    return *this;
  }
};

// What one loop has replied. Its own thread records, so the lock meets nobody but a scrape.
class Traffic {
 public:
  // One for each route by its index, and a last one for requests that had none.
  explicit Traffic(std::size_t routes) : routes_(routes + 1) {}

  void record(const RequestRecord& request) {
    const Lock lock(mutex_);
    RouteTraffic& traffic = routes_[request.route_index.value_or(routes_.size() - 1)];
    ++traffic.count_of(request.method, request.status, request.reason);
    traffic.duration.record(request.replied_at - request.began_at);
  }

  [[nodiscard]] std::vector<RouteTraffic> snapshot() const {
    const Lock lock(mutex_);
    return routes_;
  }

 private:
  mutable Mutex mutex_;
  std::vector<RouteTraffic> routes_ SPILLWAY_GUARDED_BY(mutex_);
};

}  // namespace spillway::detail
