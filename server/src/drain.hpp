#pragma once

#include "port.hpp"
#include "request/pools.hpp"
#include "request/site.hpp"
#include "stop_requests.hpp"
#include "telemetry/log.hpp"

// The end of a server, for the thread that has seen the first request to stop.
namespace spillway::detail {

// Serves on for drain_delay, and gives what was accepted drain_timeout to finish. What is left then is told
// to stop, and has a moment more, or the grace of a point of no return. A second request to stop skips to
// that moment, and a third ends it.
void drain(Site& site, Port& port, Pools& pools, StopRequests& stop_requests);

// For a handler that ends the process, and so cannot wait for a drain. The others are told to stop, and have
// a moment to do so.
void stop_other_handlers(Pools& pools);

// Logs how the drain ended. False if a handler still runs.
bool report_end_of_drain(const Pools& pools, Log& log);

}  // namespace spillway::detail
