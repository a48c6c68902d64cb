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

// What RFC 3986 lets a path hold unescaped, beside letters and digits.
inline constexpr const char* path_punctuation = "/-._~:@!$&'()*+,;=";

// One spelling for all that mean the same path: letters, digits and -._~ are not escaped, what a path cannot
// hold is, and escapes are in upper case. Empty if an escape is malformed.
std::optional<std::string> normalise_path(std::string_view path);
// Whether it has . or .. between slashes. A NUL ends a segment too, as it does for the system.
bool has_dot_segment(std::string_view path);

struct Authority {
  std::string_view host;  // an IPv6 address without its brackets
  std::optional<std::uint16_t> port;
};

// Empty unless it is HOST or HOST:PORT.
std::optional<Authority> parse_authority(std::string_view text);

}  // namespace spillway::detail
