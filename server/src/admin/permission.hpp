#pragma once

#include <optional>

#include <spillway/problem.hpp>
#include <spillway/request.hpp>

namespace spillway::detail {

class ServerControl;

// Why this request to the admin port may change nothing, if it may not.
std::optional<Problem> why_not_permitted(const ServerControl& server, const Request& request);

}  // namespace spillway::detail
