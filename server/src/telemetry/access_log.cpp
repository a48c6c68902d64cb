#include "telemetry/access_log.hpp"

#include <fmt/chrono.h>
#include <fmt/compile.h>

#include <random>

#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

// Percent-escapes are native to a path, and leave nothing that JSON would have to escape.
std::string as_json_safe(std::string_view text) {
  constexpr std::size_t longest = 512;
  return as_url_text(text.substr(0, longest), "/-._~{}:@!$&'()*+,;=");
}

}  // namespace

AccessLog::AccessLog(Log& log) : log_(log) {
  std::random_device device;
  next_id_ = std::uniform_int_distribution<std::uint64_t>()(device);
}

std::string AccessLog::id_for(const Message& message) {
  constexpr std::size_t longest = 128;
  const std::string_view own = message.header("X-Request-Id").value_or("");
  if (own.size() <= longest && is_word(own, "-_.:=")) return std::string(own);
  constexpr std::uint64_t fits_a_short_string = (1ULL << 60U) - 1;
  return fmt::format(FMT_COMPILE("{:015x}"), next_id_++ & fits_a_short_string);
}

// The query is left out, since it so often holds secrets.
void AccessLog::record(const RequestRecord& request, Instant now) {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  if (std::exchange(second_, since_epoch / 1s) != since_epoch / 1s) {
    second_as_text_ = fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(second_));
  }
  const Instant started = request.started_at == Instant{} ? request.made_at : request.started_at;
  const Instant queued = request.queued_at == Instant{} ? started : request.queued_at;

  fmt::memory_buffer line;
  fmt::format_to(
      fmt::appender(line),
      FMT_COMPILE(R"({{"time":"{}.{:03}Z","id":"{}","peer":"{}","method":"{}","path":"{}","route":"{}",)"
                  R"("status":{},"reason":"{}","bytes":{},"complete":{},)"
                  R"("queued_us":{},"ran_us":{},"total_us":{})"),
      second_as_text_, since_epoch / 1ms % 1000, request.id, request.peer.to_string(),
      name_of(request.method), as_json_safe(request.path), as_json_safe(request.route_pattern),
      request.status, as_json_safe(request.reason), request.body_bytes_sent, request.is_complete,
      (started - queued) / 1us, std::max(request.made_at - started, Duration::zero()) / 1us,
      (now - request.began_at) / 1us);
  lines_.append(line.data(), line.size());
  if (request.client) lines_ += R"(,"client":")" + request.client->to_string() + '"';
  lines_ += "}\n";

  constexpr std::size_t full_batch = 32UL << 10U;
  if (lines_.size() >= full_batch) flush();
}

void AccessLog::flush() {
  if (!lines_.empty()) log_.write_verbatim(lines_);
  lines_.clear();
}

}  // namespace spillway::detail
