#include "http1/reply_format.hpp"

#include <array>
#include <charconv>
#include <ctime>
#include <random>

#include <fmt/chrono.h>

#include <spillway/clock.hpp>

#include "http/status.hpp"

namespace spillway::detail {
namespace {

using namespace std::string_view_literals;

void append_number(std::string& out, std::size_t number, int base = 10) {
  std::array<char, 20> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, base).ptr - digits.data());
}

// The status line and Date, which seldom differ from those of the thread's previous reply.
std::string_view opening_lines(int status) {
  static thread_local std::string lines;
  static thread_local std::pair<int, std::time_t> made_for;
  if (const std::pair wanted(status, std::time(nullptr)); wanted != made_for) {
    made_for = wanted;
    lines = fmt::format("HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", status,
                        status_phrase(status), fmt::gmtime(wanted.second));
  }
  return lines;
}

// From half a second to four, so that clients which were refused together do not come back together. The
// second header is for those that read it, such as OpenAI's.
void append_retry_after(std::string& out) {
  static thread_local std::minstd_rand chance(Clock::now().time_since_epoch().count());
  const std::size_t milliseconds = std::uniform_int_distribution<std::size_t>(500, 4000)(chance);
  out += "Retry-After: "sv;
  append_number(out, (milliseconds + 999) / 1000);
  out += "\r\nRetry-After-Ms: "sv;
  append_number(out, milliseconds);
  out += "\r\n"sv;
}

}  // namespace

Framing framing_of(const Response& response, bool is_http_1_1) {
  if (!status_allows_body(response.status())) return Framing::no_body;
  if (!response.producer()) return Framing::length;
  return is_http_1_1 ? Framing::chunked : Framing::until_close;
}

void append_head(std::string& out, const Response& response, Framing framing, Persistence persistence,
                 std::string_view request_id) {
  out += opening_lines(response.status());
  if (!response.content_type().empty()) {
    out.append("Content-Type: "sv).append(response.content_type()).append("\r\n"sv);
  }
  for (const Header& header : response.headers()) {
    out.append(header.name).append(": "sv).append(header.value).append("\r\n"sv);
  }
  if (!request_id.empty() && !response.header("X-Request-Id")) {
    out.append("X-Request-Id: "sv).append(request_id).append("\r\n"sv);
  }
  if (response.status() == 503 && !response.header("Retry-After")) append_retry_after(out);
  if (persistence == Persistence::close) out += "Connection: close\r\n"sv;
  if (persistence == Persistence::keep_alive) out += "Connection: keep-alive\r\n"sv;
  if (framing == Framing::chunked) out += "Transfer-Encoding: chunked\r\n"sv;
  if (framing == Framing::length) {
    out += "Content-Length: "sv;
    append_number(out, response.body().size());
    out += "\r\n"sv;
  }
  out += "\r\n"sv;
}

void append_chunk(std::string& out, std::string_view bytes) {
  append_number(out, bytes.size(), 16);
  out.append("\r\n"sv).append(bytes).append("\r\n"sv);
}

}  // namespace spillway::detail
