#pragma once

#include <prometheus/metric_family.h>

#include <set>
#include <string>
#include <vector>

namespace spillway::detail {

class Runtime;

// Those that the program has added.
std::vector<prometheus::MetricFamily> own_metrics(Runtime& runtime);

// Every metric, in Prometheus's text format.
// What it has to leave out is logged, unless the last call did so too.
std::string expose_metrics(Runtime& runtime, std::set<std::string>& logged_complaints);

}  // namespace spillway::detail
