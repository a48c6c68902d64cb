#include "telemetry/log_sink.hpp"

#include <poll.h>
#include <spdlog/pattern_formatter.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <string_view>

namespace spillway::detail {
namespace {

// A pipe with any room takes this much without blocking, and without another writer's bytes in between.
std::string_view first_atomic_piece(std::string_view lines) {
  const std::string_view most = lines.substr(0, PIPE_BUF);
  const std::size_t last_line_end = most.rfind('\n');
  return last_line_end == std::string_view::npos ? most : most.substr(0, last_line_end + 1);
}

}  // namespace

StandardErrorSink::StandardErrorSink(std::string pattern, std::string line_end)
    : base_sink(std::make_unique<spdlog::pattern_formatter>(
          std::move(pattern), spdlog::pattern_time_type::utc, std::move(line_end))) {
  struct stat status{};
  is_file_ = fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

void StandardErrorSink::sink_it_(const spdlog::details::log_msg& message) {
  spdlog::memory_buf_t formatted;
  formatter_->format(message, formatted);
  for (std::string_view rest(formatted.data(), formatted.size()); !rest.empty() && wait_for_room();) {
    const std::string_view piece = is_file_ ? rest : first_atomic_piece(rest);
    const ssize_t written = ::write(STDERR_FILENO, piece.data(), piece.size());
    if (written < 0 && errno != EINTR && errno != EAGAIN) return;
    if (written > 0) rest.remove_prefix(written);
  }
}

// False also if the reader has gone, since to write would then raise SIGPIPE.
bool StandardErrorSink::wait_for_room() const {
  constexpr int pause_ms = 50;
  pollfd watched{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
  while (Clock::now() < limit_.load()) {
    if (poll(&watched, 1, pause_ms) > 0) return watched.revents == POLLOUT;
  }
  return poll(&watched, 1, 0) > 0 && watched.revents == POLLOUT;
}

}  // namespace spillway::detail
