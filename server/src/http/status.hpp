#pragma once

#include <string_view>

namespace spillway::detail {

// Empty for a status that has no standard phrase.
std::string_view status_phrase(int status);

constexpr bool status_allows_body(int status) { return status != 204 && status != 304; }

}  // namespace spillway::detail
