#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <spillway/server_options.hpp>

namespace spillway::detail {

// Lets a burst of lines through, and then a steady few.
class RateLimit {
 public:
  static constexpr int burst = 50;
  static constexpr Duration interval = std::chrono::milliseconds(200);

  // If the line may go: how many were held back since the last one that did.
  std::optional<std::size_t> admit(Instant now) {
    const Instant paid_until = std::max(paid_until_, now) + interval;
    if (paid_until > now + burst * interval) {
      ++held_back_;
      return std::nullopt;
    }
    paid_until_ = paid_until;
    return std::exchange(held_back_, 0);
  }

 private:
  Instant paid_until_;
  std::size_t held_back_ = 0;
};

// A server's log, on standard error. Any thread may call it, and none waits for the writing: if that falls
// far behind, the oldest lines are lost. Before start(), though, the caller writes.
class Log {
 public:
  Log(LogLevel level, LogFormat format);
  // Writes what is left, but waits only a moment for a reader that has stopped.
  ~Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  // Starts the thread that writes. A thread that was started earlier would not survive daemon().
  void start();
  // For a process that is about to end: waits a moment for what is left to be written.
  void flush() const;

  // One line, whatever the message holds. Each level has a rate limit of its own.
  void write(LogLevel level, std::string_view message);
  void write_failure(std::string_view source, const std::exception_ptr& error);
  // After start(). Whole lines, each with its line feed, as they are.
  void write_verbatim(std::string_view lines);
  // For a process that is about to end: past the rate limit, and written when this returns.
  void write_last_words(std::string_view message);

  // How many writes were lost because standard error did not keep up.
  [[nodiscard]] std::size_t lost() const;

 private:
  struct Loggers;

  void write_now(LogLevel level, std::string_view message) const;
  [[nodiscard]] std::string escaped(std::string_view message) const;

  LogLevel level_;
  LogFormat format_;
  std::unique_ptr<Loggers> loggers_;
  std::atomic<bool> is_started_ = false;
  std::mutex mutex_;
  std::array<RateLimit, enum_names<LogLevel>.size()> limits_;
};

}  // namespace spillway::detail
