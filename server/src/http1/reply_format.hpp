#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <spillway/response.hpp>

namespace spillway::detail {

// How the client learns where a reply's body ends.
enum class Framing : std::uint8_t { no_body, length, chunked, until_close };
// What the Connection header says, if anything.
enum class Persistence : std::uint8_t { implied, keep_alive, close };

inline constexpr std::string_view continue_reply = "HTTP/1.1 100 Continue\r\n\r\n";
inline constexpr char first_byte_of_any_reply = 'H';
inline constexpr std::string_view last_chunk = "0\r\n\r\n";

Framing framing_of(const Response& response, bool is_http_1_1);

void append_head(std::string& out, const Response& response, Framing framing, Persistence persistence,
                 std::string_view request_id);
void append_chunk(std::string& out, std::string_view bytes);

}  // namespace spillway::detail
