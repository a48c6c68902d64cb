#pragma once

#include <utility>

#include <spillway/task.hpp>

namespace spillway::detail {

// Marks the task that the calling thread runs. Under caller-runs, one may run inside another.
class CurrentTask {
 public:
  explicit CurrentTask(Task& task) : outer_(std::exchange(innermost, static_cast<Ticket*>(&task))) {}
  ~CurrentTask() { innermost = outer_; }
  CurrentTask(const CurrentTask&) = delete;
  CurrentTask& operator=(const CurrentTask&) = delete;

  // Null if the thread runs none.
  [[nodiscard]] static Ticket* ticket() noexcept { return innermost; }

 private:
  static inline thread_local Ticket* innermost = nullptr;
  Ticket* outer_;
};

}  // namespace spillway::detail
