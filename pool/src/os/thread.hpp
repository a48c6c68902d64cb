#pragma once

#include <pthread.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include <spillway/clock.hpp>

namespace spillway::detail {

// std::thread, but with a stack size, and with a refusal as a value. One that is not joined is detached.
class Thread {
 public:
  Thread() = default;
  Thread(Thread&& other) noexcept : handle_(std::exchange(other.handle_, std::nullopt)) {}
  Thread& operator=(Thread other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Thread();

  // False if the system refuses. A stack size of 0 is the system's default.
  [[nodiscard]] bool start(std::size_t stack_size, std::function<void()> body);
  // Does nothing if there is no thread.
  void join();

  // Zero if there is no thread.
  [[nodiscard]] Duration cpu_time() const;

 private:
  std::optional<pthread_t> handle_;
};

}  // namespace spillway::detail
