#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spillway::detail {

enum class Plus : bool { is_itself, is_space };

// Empty if an escape is malformed.
std::optional<std::string> percent_decode(std::string_view text, Plus plus);
// Leaves only letters, digits and `punctuation` as they are.
std::string percent_encode(std::string_view text, const char* punctuation);
// The same, but it keeps the escapes that the text has.
std::string as_url_text(std::string_view text, const char* punctuation);

struct Authority {
  std::string_view host;  // an IPv6 address without its brackets
  std::optional<std::uint16_t> port;
};

// Empty unless it is HOST or HOST:PORT.
std::optional<Authority> parse_authority(std::string_view text);

}  // namespace spillway::detail
