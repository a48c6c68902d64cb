#pragma once

#include <vector>

#include <spillway/downstream.hpp>
#include <spillway/server_options.hpp>
#include <spillway/setting.hpp>

// Every setting of the server, declared once.
namespace spillway::detail {

// Assigning one sets it in `options`. Showing one gives what a server's pool would make of them.
std::vector<Setting> pool_settings(PoolOptions& options);
// Those that can change while it is in use.
std::vector<Setting> downstream_settings(DownstreamStats& downstream);
// With those of the default pool among them.
std::vector<Setting> server_settings(ServerOptions& options);

}  // namespace spillway::detail
