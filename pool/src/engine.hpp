#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include <spillway/detail/event.hpp>
#include <spillway/detail/mutex.hpp>
#include <spillway/executor.hpp>

#include "ledger.hpp"
#include "os/thread.hpp"

namespace spillway::detail {

// The threads that carry out a Ledger's decisions. One mutex guards both.
//
// The pool:  running ──shutdown──▶ shut down ──no task and no thread is left──▶ terminated
//
// A worker begins running (its first task) or, if prestarted, fresh. It is searching from the moment that it
// is woken. It leaves each of those three states, and a sleep whose keep-alive ran out, through next_step(),
// which makes it running, asleep or retired.
//
// Whenever the mutex is free (pool/model/wake.pml checks the first four on a model):
//  1. workers == fresh + running + asleep + searching, and promised <= workers - running.
//  2. No task is queued while a worker is idle, unless the reserve or the automatic limit holds it back.
//  3. If a task is promised while a worker sleeps, then another is searching, or a Batch owes a flush or is
//     in the middle of one. Otherwise whoever takes a promised task and leaves others behind wakes the next.
//     So a task that blocks delays no other.
//  4. If a task is queued, the pool has a worker.
//  5. If a worker waits for a queued task with no timeout, then not every active task is in such a wait.
//
// Users' code never runs under the mutex, and each thread keeps the engine alive.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  enum class Wake : bool { later, now };

  Engine(const PoolOptions& options, PoolSetup setup);

  // With Admission::caller_runs, run_on_caller() must follow. With Wake::later, flush() must.
  Admission offer(TaskRef offered, Wake wake_when);
  void run_on_caller(Task& task);
  void flush() noexcept;

  // The engine that the calling thread is a worker of; null if there is none.
  [[nodiscard]] static Engine* of_this_worker() noexcept { return workers_engine; }
  // For one of its workers: returns once the task is settled, and runs it here if no worker ever would.
  void await_on_worker(AwaitedTask& task);

  bool interrupt(Task& task, Cause cause);
  bool make_open_ended(Task& task);
  bool make_unstoppable(Task& task);
  std::size_t prestart(std::size_t most);
  void reconfigure(const PoolOptions& changes);

  void shutdown();
  std::vector<UnstartedTask> shutdown_now();
  bool await_termination(Instant deadline);
  // After termination: waits for the last thread's thread-local destructors too.
  void join();

  [[nodiscard]] bool is_shut_down() const;
  [[nodiscard]] bool is_terminated() const { return terminated_.is_set(); }
  // Whether termination waits for the calling thread.
  [[nodiscard]] bool depends_on_this_thread() const;
  [[nodiscard]] const PoolSetup& setup() const { return setup_; }
  [[nodiscard]] PoolStats stats() const;
  [[nodiscard]] std::vector<GroupStats> group_stats() const;
  [[nodiscard]] std::vector<TaskRef> running() const;
  [[nodiscard]] Duration cpu_time() const;

 private:
  struct Worker : ListNode {
    Event woken;
    bool asleep = false;
    Thread thread;
  };
  using Workers = std::list<Worker>;

  // What a worker does once it has left the mutex.
  struct Step {
    enum class Action : std::uint8_t { run, sleep, retire };

    Action action = Action::retire;
    Task* task = nullptr;
    Worker* to_wake = nullptr;
    Duration keep_alive{};  // of a sleep; zero for no end
  };

  // A worker that waits, with no timeout, for another task of this pool.
  struct Wait : ListNode {
    Task* task = nullptr;
    bool must_run_it = false;
    Event has_left_queue;
  };

  // Marks the calling thread as one that termination waits for.
  class Duty {
   public:
    explicit Duty(const Engine& engine) : engine_(&engine), outer_(std::exchange(innermost, this)) {}
    ~Duty() { innermost = outer_; }
    Duty(const Duty&) = delete;
    Duty& operator=(const Duty&) = delete;

   private:
    friend class Engine;
    static inline thread_local const Duty* innermost = nullptr;
    const Engine* engine_;
    const Duty* outer_;
  };

  // To keep the clock out of the two sections that every task has. Zero if the time may not be
  // needed: a std::optional would cost an empty task a sixth more.
  [[nodiscard]] Instant read_clock_ahead() const { return setup_.timings ? Clock::now() : Instant{}; }
  // The time of a section. A reading that was made ahead may be older than an earlier section's.
  [[nodiscard]] Instant read_clock(Instant ahead = {}) const SPILLWAY_REQUIRES(mutex_) {
    if (ledger_.needs_time()) latest_ = std::max(latest_, ahead != Instant{} ? ahead : Clock::now());
    return latest_;
  }
  [[nodiscard]] Load load() const SPILLWAY_REQUIRES(mutex_) { return ledger_.load(workers_); }

  // engine.cpp: what callers ask for.
  Admission place(Task& task, Instant now, Notice& dropped) SPILLWAY_REQUIRES(mutex_);
  Admission apply_policy(Task& task, Instant now, Notice& dropped) SPILLWAY_REQUIRES(mutex_);
  void serve_queue(Instant now) SPILLWAY_REQUIRES(mutex_) {
    start_queued(now);
    review_waits(now);
  }
  void start_queued(Instant now) SPILLWAY_REQUIRES(mutex_);
  [[nodiscard]] bool is_filling_before_a_worker_wakes() const SPILLWAY_REQUIRES(mutex_);
  void advance_shutdown() SPILLWAY_REQUIRES(mutex_);

  // engine_workers.cpp: the life of a worker.
  [[gnu::noinline]] bool start_worker(Task* first, Instant now) SPILLWAY_REQUIRES(mutex_);
  void work(Workers::iterator self, Task* first);
  Step run(Worker& self, Task& task);
  [[gnu::noinline]] bool run_sampled(Task& task);
  Step sleep(Worker& self, Duration keep_alive);
  Step search(Worker& self, bool was_woken);
  Step next_step(Worker& self, Instant now, bool idled_out) SPILLWAY_REQUIRES(mutex_);
  [[nodiscard]] Worker* choose_searcher() SPILLWAY_REQUIRES(mutex_);
  Worker& rouse_newest_sleeper() SPILLWAY_REQUIRES(mutex_);
  void wake_all() SPILLWAY_REQUIRES(mutex_);
  static void wake(Worker* worker) noexcept;
  [[nodiscard]] Thread sign_off(Thread& own) SPILLWAY_REQUIRES(mutex_);

  // engine_waits.cpp: workers that wait for other tasks.
  void review_waits(Instant now) SPILLWAY_REQUIRES(mutex_) {
    if (!waits_.empty()) resolve_waits(now);
  }
  [[gnu::noinline]] void resolve_waits(Instant now) SPILLWAY_REQUIRES(mutex_);

  // engine_timer.cpp: timeouts and stuck tasks.
  void arm_timer() SPILLWAY_REQUIRES(mutex_) {
    if (ledger_.next_due() < timer_due_) wake_timer();
  }
  [[gnu::noinline]] void wake_timer() SPILLWAY_REQUIRES(mutex_);
  void keep_time();

  static inline thread_local Engine* workers_engine = nullptr;

  const PoolSetup setup_;

  alignas(64) mutable Mutex mutex_;
  bool shut_down_ SPILLWAY_GUARDED_BY(mutex_) = false;
  std::size_t workers_ SPILLWAY_GUARDED_BY(mutex_) = 0;
  std::size_t searching_ SPILLWAY_GUARDED_BY(mutex_) = 0;
  std::size_t standing_by_ SPILLWAY_GUARDED_BY(mutex_) = 0;     // callers of flush() that will look again
  IntrusiveList<Worker> sleepers_ SPILLWAY_GUARDED_BY(mutex_);  // a stack: the back fell asleep last
  IntrusiveList<Wait> waits_ SPILLWAY_GUARDED_BY(mutex_);
  mutable Instant latest_ SPILLWAY_GUARDED_BY(mutex_);
  Instant timer_due_ SPILLWAY_GUARDED_BY(mutex_) = never;
  Ledger ledger_ SPILLWAY_GUARDED_BY(mutex_);
  PoolOptions options_ SPILLWAY_GUARDED_BY(mutex_);

  Workers threads_ SPILLWAY_GUARDED_BY(mutex_);  // a retired worker stays here until its thread signs off
  Thread last_to_sign_off_ SPILLWAY_GUARDED_BY(mutex_);
  std::size_t callers_settling_ SPILLWAY_GUARDED_BY(mutex_) = 0;
  std::uint64_t workers_started_ SPILLWAY_GUARDED_BY(mutex_) = 0;
  std::size_t peak_workers_ SPILLWAY_GUARDED_BY(mutex_) = 0;
  std::uint64_t refused_threads_ SPILLWAY_GUARDED_BY(mutex_) = 0;
  Duration retired_cpu_time_ SPILLWAY_GUARDED_BY(mutex_){};

  Thread timer_ SPILLWAY_GUARDED_BY(mutex_);
  bool timer_running_ SPILLWAY_GUARDED_BY(mutex_) = false;
  Event timer_woken_;
  Event terminated_;
};

}  // namespace spillway::detail
