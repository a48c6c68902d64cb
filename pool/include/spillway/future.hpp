#pragma once

#include <future>
#include <memory>
#include <utility>

#include <spillway/detail/future_task.hpp>

namespace spillway {

namespace detail {
class Engine;
bool interrupt(const std::weak_ptr<Engine>& pool, Task& task, Cause cause);
void await(const std::weak_ptr<Engine>& pool, AwaitedTask& task);
}  // namespace detail

// The result of a submitted task. It always completes, it may outlive its pool, and destroying it neither
// waits nor cancels. Several threads may call the const members at once; get() needs the future to itself.
template <class Result>
class Future {
 public:
  Future() = default;
  Future(Future&&) noexcept = default;
  Future& operator=(Future&&) noexcept = default;

  // False after get(). The other members then throw std::future_error.
  [[nodiscard]] bool valid() const noexcept { return static_cast<bool>(task_); }
  [[nodiscard]] bool ready() const { return task().is_settled(); }

  // Waits. Returns the task's value, or throws its exception, or throws NeverRan.
  //
  // If every worker of the pool comes to wait like this, with no timeout, one of them runs the task that it
  // waits for. That task's outcome is caller_ran.
  Result get() {
    wait();
    const Future spent = std::move(*this);
    return spent.task().take_result();
  }

  void wait() const {
    if (!ready()) detail::await(pool_, task());
  }
  [[nodiscard]] std::future_status wait_for(Duration timeout) const {
    return wait_until(after(Clock::now(), timeout));
  }
  [[nodiscard]] std::future_status wait_until(Instant deadline) const {
    if (deadline == never) wait();
    return task().wait_until(deadline) ? std::future_status::ready : std::future_status::timeout;
  }

  // A waiting task is dropped at once. A running one has its stop token set, and the future gets whatever it
  // then returns or throws. False if the task had already ended, or been told to stop.
  bool cancel() const { return detail::interrupt(pool_, task(), Cause::cancelled); }

  // cancel(), for a task that took too long. The pool takes a run of these as a sign of overload.
  bool abandon() const { return detail::interrupt(pool_, task(), Cause::abandoned); }

 private:
  friend class Executor;

  Future(Ref<detail::ResultTask<Result>> task, std::weak_ptr<detail::Engine> pool)
      : task_(std::move(task)), pool_(std::move(pool)) {}

  [[nodiscard]] detail::ResultTask<Result>& task() const {
    if (!task_) throw std::future_error(std::future_errc::no_state);
    return *task_;
  }

  Ref<detail::ResultTask<Result>> task_;
  std::weak_ptr<detail::Engine> pool_;
};

}  // namespace spillway
