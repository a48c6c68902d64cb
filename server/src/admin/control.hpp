#pragma once

#include <spillway/request.hpp>
#include <spillway/response.hpp>

// Changes to a running server. Each is applied whole, or not at all.
namespace spillway::detail {

class Runtime;

Response change_pool(Runtime& runtime, const Request& request);
Response change_downstream(Runtime& runtime, const Request& request);

}  // namespace spillway::detail
