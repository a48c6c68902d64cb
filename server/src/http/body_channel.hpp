#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>

namespace spillway::detail {

// Carries the bytes of a body from the worker that makes them to the session that sends them.
// It holds few, so a slow reader slows the writer.
class BodyChannel {
 public:
  // `announce` tells the session that there are bytes to take.
  BodyChannel(std::stop_token stop, std::function<void()> announce)
      : stop_(std::move(stop)), announce_(std::move(announce)) {}

  // For the worker. Throws Stopped.
  void put(std::string_view bytes);
  [[nodiscard]] const std::stop_token& stop_token() const { return stop_; }

  // For the session.
  std::string take();
  // Whether a part of a write has been put, and not the rest.
  [[nodiscard]] bool is_in_mid_write();

 private:
  static constexpr std::size_t capacity = 32UL << 10U;

  std::stop_token stop_;
  std::function<void()> announce_;
  std::mutex mutex_;
  std::condition_variable_any has_room_;
  std::string bytes_;
  bool is_in_mid_write_ = false;
};

}  // namespace spillway::detail
