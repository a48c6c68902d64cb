#pragma once

#include <prometheus/metric_family.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <spillway/histogram.hpp>
#include <spillway/pool_options.hpp>

namespace spillway::detail {

// Gathers the samples of one scrape into prometheus-cpp's families.
class Families {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  void gauge(std::string_view name, std::string_view help, const Labels& labels, double value) {
    add(name, help, prometheus::MetricType::Gauge, labels).gauge.value = value;
  }
  void gauge(std::string_view name, std::string_view help, const Labels& labels, std::size_t count) {
    gauge(name, help, labels, count == unbounded ? infinity : static_cast<double>(count));
  }

  template <class Number>
  void counter(std::string_view name, std::string_view help, const Labels& labels, Number value) {
    add(name, help, prometheus::MetricType::Counter, labels).counter.value = static_cast<double>(value);
  }

  void histogram(std::string_view name, std::string_view help, const Labels& labels, const Histogram& times) {
    auto& histogram = add(name, help, prometheus::MetricType::Histogram, labels).histogram;
    histogram.sample_sum = times.sum_seconds;
    for (std::size_t index = 0; index < times.buckets.size(); ++index) {
      histogram.sample_count += times.buckets.at(index);
      const bool is_last = index == Histogram::bounds_us.size();
      histogram.bucket.push_back(
          {histogram.sample_count,
           is_last ? infinity : static_cast<double>(Histogram::bounds_us.at(index)) / 1e6});
    }
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily>& all() { return families_; }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  prometheus::ClientMetric& add(std::string_view name, std::string_view help, prometheus::MetricType type,
                                const Labels& labels) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      family = families_.insert(family, {std::string(name), std::string(help), type, {}});
    }
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = labels;
    return metric;
  }

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace spillway::detail
