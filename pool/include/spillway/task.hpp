#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <stop_token>
#include <string_view>

#include <spillway/clock.hpp>
#include <spillway/detail/ticket.hpp>
#include <spillway/outcome.hpp>
#include <spillway/ref.hpp>
#include <spillway/share.hpp>

namespace spillway {

namespace detail {
class CurrentTask;
class DueHeap;
class Ledger;
class QueuePrefetcher;
struct Notice;
}  // namespace detail

// A unit of work in two steps: run() at most once, then settle() exactly once, whether it ran or not.
// Executor::execute and submit make these from functions. Derive your own to learn of every outcome without a
// future. A task is offered once, to one pool, which makes all these calls outside its lock.
class Task : public RefCounted, private detail::Ticket {
 public:
  virtual void run() = 0;

  // By now the outcome is counted and the worker is free. It may be called on any thread, and must not block.
  // Nor must the destructor: the worker that runs them may already have been given its next task.
  virtual void settle(const Verdict& verdict) noexcept = 0;

  // The task has been told to stop while it runs. The call comes from another thread, may overlap settle() or
  // follow it, and must not block.
  virtual void on_stop(Cause /*cause*/) noexcept {}

  // In place of on_stop(), once, for a task that has been made unstoppable. The same rules apply to it.
  virtual void on_stop_withheld(Cause /*cause*/) noexcept {}

  // Offers the task what run() threw. If it answers false, the pool reports the error.
  virtual bool keep_error(const std::exception_ptr& /*error*/) noexcept { return false; }

  // Stands for the task in reports of errors and of stuck tasks. It may be called while run() runs.
  [[nodiscard]] virtual std::string_view label() const noexcept { return "a task"; }

  // Before it is offered: the task's own deadline. The pool's request_timeout applies if it ends sooner.
  void set_deadline(Instant deadline) noexcept { deadline_ = deadline; }
  // The same, but in place of the pool's request_timeout, and so it may be later. If it is later than
  // stuck_after too, that counts from the deadline.
  void override_deadline(Instant deadline) noexcept {
    deadline_ = deadline;
    overrides_deadline_ = true;
  }

  // Before it is offered: a full pool rejects it, even under Policy::caller_runs.
  void keep_off_caller() noexcept { may_run_on_caller_ = false; }

  // Before it is offered: whose share of the pool it uses.
  using Ticket::set_share;
  using Ticket::share;

  // From run() alone. The first call allocates the token's state, so that other tasks do not pay for one.
  [[nodiscard]] std::stop_token stop_token();

  // From run() or settle(). The first two need PoolSetup::timings.
  using Ticket::started_at;
  using Ticket::submitted_at;
  [[nodiscard]] Instant deadline() const noexcept { return deadline_; }

 private:
  friend class detail::CurrentTask;
  friend class detail::DueHeap;
  friend class detail::Ledger;
  friend class detail::QueuePrefetcher;
  friend struct detail::Notice;

  enum class Place : std::uint8_t { nowhere, queue, promised, worker, caller };
  enum class Stopping : std::uint8_t { allowed, forbidden, withheld };
  static constexpr std::uint32_t not_in_heap = UINT32_MAX;

  void meet_at_stop() noexcept;

  // The pool's lock guards these.
  Place place_ = Place::nowhere;
  Cause stop_cause_ = Cause::none;
  Stopping stopping_ = Stopping::allowed;
  bool overrides_deadline_ = false;
  bool may_run_on_caller_ = true;
  bool open_ended_ = false;
  bool stuck_ = false;
  bool is_sampled_ = false;  // its use of the CPU is measured
  std::uint32_t heap_index_ = not_in_heap;
  const void* follower_ = nullptr;  // only to prefetch: it may be gone
  Instant deadline_ = never;

  // Making the source and asking for a stop each raise this flag. Whichever comes second signals the source.
  std::atomic<bool> stop_rendezvous_{false};
  std::stop_source stop_source_{std::nostopstate};
};

using TaskRef = Ref<Task>;

}  // namespace spillway
