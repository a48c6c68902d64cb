#pragma once

#include <spillway/request.hpp>
#include <spillway/response.hpp>

// The pool or downstream that a path names. A change is applied whole, or not at all.
namespace spillway::detail {

class ServerControl;

Response show_pool(ServerControl& server, const Request& request);
Response show_downstream(ServerControl& server, const Request& request);
Response change_pool(ServerControl& server, const Request& request);
Response change_downstream(ServerControl& server, const Request& request);

}  // namespace spillway::detail
