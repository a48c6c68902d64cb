#pragma once

#include <handlers/demo.hpp>

namespace spillway::demo {

// Adds /items, behind the places of `db`. Throws std::runtime_error if the database cannot be used.
void add_items(Server& server, Downstream& db, const DemoOptions& options);

}  // namespace spillway::demo
