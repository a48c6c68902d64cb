#pragma once

#include "admin/families.hpp"

namespace spillway::detail {

Duration process_cpu_time();

// The process_* metrics that Prometheus's own client libraries have, and prometheus-cpp lacks.
void add_process_metrics(Families& families);

}  // namespace spillway::detail
