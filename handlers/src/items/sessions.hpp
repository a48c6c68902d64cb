#pragma once

#include <memory>

#include <handlers/demo.hpp>
#include <spillway/connection_pool.hpp>

#include "sql/session.hpp"

namespace spillway::demo {

using SessionPool = ConnectionPool<sql::Session>;

// One connection for each of the places of `db`. Throws std::runtime_error if the database cannot be used; a
// SQLite file that does not exist yet is left for the first request to make.
std::shared_ptr<SessionPool> make_sessions(Server& server, Downstream& db, const DemoOptions& options);

}  // namespace spillway::demo
