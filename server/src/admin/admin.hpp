#pragma once

#include "request/router.hpp"

namespace spillway::detail {

class ServerControl;

// The admin port's endpoints. They use no pool, so that they answer however overloaded the pools are.
void add_admin_routes(Router& router, ServerControl& server);

}  // namespace spillway::detail
