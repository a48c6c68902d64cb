#pragma once

#include <spillway/request.hpp>
#include <spillway/response.hpp>

// The pool or downstream that a path names. A change is applied whole, or not at all.
namespace spillway::detail {

class Runtime;

Response show_pool(Runtime& runtime, const Request& request);
Response show_downstream(Runtime& runtime, const Request& request);
Response change_pool(Runtime& runtime, const Request& request);
Response change_downstream(Runtime& runtime, const Request& request);

}  // namespace spillway::detail
