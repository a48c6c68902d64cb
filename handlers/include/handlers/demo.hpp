#pragma once

#include <cstddef>

#include <handlers/database_address.hpp>
#include <spillway/server.hpp>

// The endpoints of `spillway serve`, written on the public API alone.
namespace spillway::demo {

struct DemoOptions {
  DatabaseAddress db{"spillway.db"};
  std::size_t db_connections = 20;
  Duration db_timeout = std::chrono::seconds(2);
  Duration db_max_age = std::chrono::minutes(30);
  Duration db_warn_after = std::chrono::seconds(10);
  bool try_db_at_start = true;
};

// The server that the demo expects, before any setting is read.
ServerOptions default_server_options();

// Throws std::runtime_error if the database cannot be used.
void add_endpoints(Server& server, const DemoOptions& options);

}  // namespace spillway::demo
