#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <spillway/future.hpp>
#include <spillway/group_stats.hpp>
#include <spillway/pool_options.hpp>
#include <spillway/pool_setup.hpp>
#include <spillway/pool_stats.hpp>
#include <spillway/task.hpp>

namespace spillway {

// What a pool did with a task. With the last three, the task has been settled.
enum class Admission : std::uint8_t { accepted, caller_runs, discarded, rejected, shut_down };

// A task that shutdown_now() took back. It has been settled as cancelled; calling it, once, runs its function
// on the calling thread all the same.
class UnstartedTask {
 public:
  explicit UnstartedTask(TaskRef task) : task_(std::move(task)) {}
  UnstartedTask(UnstartedTask&&) noexcept = default;
  UnstartedTask& operator=(UnstartedTask&&) noexcept = default;

  void operator()();

 private:
  TaskRef task_;
};

// A thread pool that admits tasks as java.util.concurrent.ThreadPoolExecutor does: to a new worker while
// below core, else to an idle worker or the queue, else to a new worker while below max, else to the policy.
// Any thread may call it, its own workers too.
class Executor {
 public:
  // Throws std::invalid_argument, naming the option, if the options make no sense.
  explicit Executor(const PoolOptions& options = {}, PoolSetup setup = {});
  // Shuts down and waits. One of the pool's own threads cannot wait: it reports that through on_error, and
  // the remaining work finishes in the background.
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // Throws Rejected if the pool is shut down, or full under Policy::abort. At its deadline, a task that still
  // waits is dropped, and one that runs has its stop token set.
  template <TaskFunction Function>
  void execute(Function&& function, Instant deadline = never) {
    execute(std::forward<Function>(function), Share{}, deadline);
  }

  // execute(), but returns false where the task was rejected or discarded.
  template <TaskFunction Function>
  [[nodiscard]] bool try_execute(Function&& function, Instant deadline = never) {
    return try_execute(std::forward<Function>(function), Share{}, deadline);
  }

  // execute(), with a future for the result.
  template <TaskFunction Function>
  Future<detail::ResultOf<Function>> submit(Function&& function, Instant deadline = never) {
    return submit(std::forward<Function>(function), Share{}, deadline);
  }

  // submit(), but it is the future that throws Rejected.
  template <TaskFunction Function>
  [[nodiscard]] Future<detail::ResultOf<Function>> try_submit(Function&& function, Instant deadline = never) {
    return try_submit(std::forward<Function>(function), Share{}, deadline);
  }

  // The same four, for a task that says whose share of the pool it uses. If it has a key, it may be dropped
  // from a full queue after it was accepted, to make room for another's task.
  template <TaskFunction Function>
  void execute(Function&& function, const Share& share, Instant deadline = never) {
    throw_if_refused(
        offer(make_task<detail::FunctionTask>(std::forward<Function>(function), share, deadline)));
  }

  template <TaskFunction Function>
  [[nodiscard]] bool try_execute(Function&& function, const Share& share, Instant deadline = never) {
    const Admission admission =
        offer(make_task<detail::FunctionTask>(std::forward<Function>(function), share, deadline));
    return admission == Admission::accepted || admission == Admission::caller_runs;
  }

  template <TaskFunction Function>
  Future<detail::ResultOf<Function>> submit(Function&& function, const Share& share,
                                            Instant deadline = never) {
    auto task = make_task<detail::FutureTask>(std::forward<Function>(function), share, deadline);
    throw_if_refused(offer(task));
    return {std::move(task), engine_};
  }

  template <TaskFunction Function>
  [[nodiscard]] Future<detail::ResultOf<Function>> try_submit(Function&& function, const Share& share,
                                                              Instant deadline = never) {
    auto task = make_task<detail::FutureTask>(std::forward<Function>(function), share, deadline);
    offer(task);
    return {std::move(task), engine_};
  }

  // For a Task of your own. With Admission::caller_runs, it has run by the time that this returns.
  Admission offer(TaskRef task);

  // Future::cancel() and Future::abandon() for a task that was offered to this pool.
  bool cancel(Task& task);
  bool abandon(Task& task);

  // From a running task that means to go on for long: it can no longer expire or count as stuck. False if it
  // has already been told to stop.
  bool make_open_ended(Task& task);
  // For a running task that is about to do what cannot be undone: no deadline, cancellation or shutdown sets
  // its stop token any more, unless it is then made open-ended. False if it has already been told to stop.
  bool make_unstoppable(Task& task);

  // Starts one idle worker if there are fewer than core, or all that are missing. Says what it started.
  bool prestart_one();
  std::size_t prestart_all();

  // Applies all that is set in `changes`, or throws std::invalid_argument and applies nothing. No task is
  // lost: busy workers above a lowered max finish first, and a queue shrunk below its contents keeps them.
  void reconfigure(const PoolOptions& changes);

  // Refuses new tasks from now on, and returns at once. Those already accepted still run.
  void shutdown();
  // Also takes back the tasks that have not started, oldest first, and sets the stop tokens of the others.
  std::vector<UnstartedTask> shutdown_now();
  // Waits until the pool is shut down, every task has ended and every worker has stopped; false on timeout.
  // Throws std::logic_error on a thread that the pool itself is waiting for.
  bool await_termination(Duration timeout);

  [[nodiscard]] bool is_shut_down() const;
  [[nodiscard]] bool is_terminated() const;
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] PoolStats stats() const;
  // Of each group that has had a task, in the order of their numbers. A pool counts these only from its
  // first use of a Share, a deadline, a timeout or timings.
  [[nodiscard]] std::vector<GroupStats> group_stats() const;
  // The labels of the tasks that run now.
  [[nodiscard]] std::vector<std::string> running() const;
  // The CPU time of all workers, past and present. It costs a system call for each present one.
  [[nodiscard]] Duration cpu_time() const;

 private:
  friend class Batch;

  template <template <class> class Kind, class Function>
  static auto make_task(Function&& function, const Share& share, Instant deadline) {
    auto task = make_ref<Kind<std::decay_t<Function>>>(std::forward<Function>(function));
    task->set_share(share);
    task->set_deadline(deadline);
    return task;
  }

  static void throw_if_refused(Admission admission) {
    if (admission == Admission::rejected) throw Rejected(Cause::pool_full);
    if (admission == Admission::shut_down) throw Rejected(Cause::shut_down);
  }

  std::shared_ptr<detail::Engine> engine_;
};

}  // namespace spillway
