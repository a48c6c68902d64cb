#pragma once

#include <prometheus/metric_family.h>

#include <set>
#include <string>
#include <vector>

namespace spillway::detail {

class ServerControl;

// Those that the program has added.
std::vector<prometheus::MetricFamily> own_metrics(ServerControl& server);

// Every metric, in Prometheus's text format.
// What it has to leave out is logged, unless the last call did so too.
std::string expose_metrics(ServerControl& server, std::set<std::string>& logged_complaints);

}  // namespace spillway::detail
