#pragma once

#include <spillway/downstream.hpp>
#include <spillway/json.hpp>
#include <spillway/pool_stats.hpp>

// Pools and downstreams as JSON: their settings, named as in the file, and their figures.
namespace spillway::detail {

class ServerControl;

Json status_of(const PoolStats& stats);
Json status_of(const DownstreamStats& stats);
Json status_of_pools(ServerControl& server);
Json status_of_downstreams(ServerControl& server);

}  // namespace spillway::detail
