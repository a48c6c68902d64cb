#include <spillway/task.hpp>

#include <utility>

#include <spillway/detail/future_task.hpp>
#include <spillway/worker_local.hpp>

#include "current_task.hpp"

namespace spillway {
namespace {

const char* explain(const Verdict& verdict) {
  switch (verdict.cause) {
    case Cause::pool_full:
      return verdict.outcome == Outcome::rejected ? "the task was rejected: workers and queue are full"
                                                  : "the task was discarded: workers and queue were full";
    case Cause::displaced:
      return "the task was displaced: the queue was full, and others had less of it";
    case Cause::timed_out:
      return "the task expired before a worker was free";
    case Cause::shut_down:
      return verdict.outcome == Outcome::rejected ? "the task was rejected: the pool is shut down"
                                                  : "the task was cancelled: the pool was shut down";
    default:
      return "the task was cancelled before it started";
  }
}

}  // namespace

NeverRan::NeverRan(const Verdict& verdict) : std::runtime_error(explain(verdict)), verdict_(verdict) {}

// Unless it optimises, GCC 12 warns of the constructor of its own std::stop_source.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
std::stop_token Task::stop_token() {
  if (!stop_source_.stop_possible()) {
    stop_source_ = std::stop_source();
    meet_at_stop();  // which signals only if a stop came first
  }
  return stop_source_.get_token();
}
#pragma GCC diagnostic pop

void Task::meet_at_stop() noexcept {
  if (stop_rendezvous_.exchange(true, std::memory_order_acq_rel)) stop_source_.request_stop();
}

std::size_t detail::task_nesting() noexcept { return CurrentTask::nesting(); }

bool detail::AwaitedTask::wait_until(Instant deadline) noexcept {
  if (deadline != never && deadline <= Clock::now()) return settled_.is_set();
  settled_.spin_briefly();
  return settled_.wait_until(deadline);
}

void detail::AwaitedTask::await_success() {
  wait_until(never);
  if (verdict_.outcome == Outcome::rejected) throw Rejected(verdict_.cause);
  if (!verdict_.started) throw NeverRan(verdict_);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

}  // namespace spillway
