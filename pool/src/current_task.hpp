#pragma once

#include <cstddef>
#include <utility>

#include <spillway/task.hpp>

namespace spillway::detail {

// Marks the task that the calling thread runs. One may run inside another: under caller-runs, or because the
// outer one waits for it.
class CurrentTask {
 public:
  explicit CurrentTask(Task& task) : ticket_(&task), outer_(std::exchange(innermost, this)) {}
  ~CurrentTask() { innermost = outer_; }
  CurrentTask(const CurrentTask&) = delete;
  CurrentTask& operator=(const CurrentTask&) = delete;

  // Null if the thread runs none.
  [[nodiscard]] static Ticket* ticket() noexcept {
    return innermost != nullptr ? innermost->ticket_ : nullptr;
  }

  // How many tasks the thread has left unfinished to run the present one.
  [[nodiscard]] static std::size_t nesting() noexcept {
    std::size_t count = 0;
    for (const CurrentTask* task = innermost; task != nullptr && task->outer_ != nullptr;
         task = task->outer_) {
      ++count;
    }
    return count;
  }

 private:
  static inline thread_local const CurrentTask* innermost = nullptr;
  Ticket* ticket_;
  const CurrentTask* outer_;
};

}  // namespace spillway::detail
