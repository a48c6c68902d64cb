#pragma once

#include <prometheus/metric_family.h>

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace spillway::detail {

// Gathers families from any source into a set that Prometheus accepts, since it drops a whole scrape for one
// fault. Families of one name are merged, text is escaped, and whatever cannot be mended is left out.
class ValidMetrics {
 public:
  void add(prometheus::MetricFamily family);

  [[nodiscard]] const std::vector<prometheus::MetricFamily>& families() const { return families_; }
  // A sentence for each kind of thing that was left out.
  [[nodiscard]] const std::set<std::string>& complaints() const { return complaints_; }

 private:
  prometheus::MetricFamily* family_for(const prometheus::MetricFamily& given);
  void complain(const std::string& name, const std::string& why);

  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string, std::size_t> family_of_sample_;  // by each name that a family's samples have
  std::set<std::string> series_;
  std::set<std::string> complaints_;
};

}  // namespace spillway::detail
