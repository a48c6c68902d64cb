#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <spillway/server_options.hpp>

namespace spillway::detail {

inline constexpr std::size_t most_io_threads = 1024;
inline constexpr std::size_t least_header_bytes = 64;
inline constexpr std::size_t most_header_bytes = 16UL << 20U;

inline constexpr std::string_view must_be_an_address =
    "must be HOST:PORT or PORT, such as 0.0.0.0:80, [::1]:0 or 8080";
bool is_address(std::string_view text);
// "8080" and ":8080" are on loopback.
std::string with_host(std::string_view address);

// Throws std::invalid_argument, naming the setting, unless the options make sense together.
void check_options(const ServerOptions& options);

}  // namespace spillway::detail
