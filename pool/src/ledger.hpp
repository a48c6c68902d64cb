#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

#include <spillway/pool_stats.hpp>
#include <spillway/task.hpp>
#include <spillway/this_thread.hpp>

#include "admission.hpp"
#include "due_heap.hpp"
#include "notice.hpp"
#include "queue_prefetcher.hpp"
#include "scheduling/scheduler.hpp"

namespace spillway::detail {

// Where each of a pool's tasks is, when it is due, and how it ended. It has no thread, no lock and no clock.
//
//   open ──▶ queue ──▶ promised ──▶ worker ──▶ finish
//     ├───────────────────┴───────────┘
//     ├──▶ caller ──▶ finish, where queue can lead too
//     └──▶ drop, in which queue and promised can end too
//
// A promised task has an idle worker reserved for it: it counts as active, and takes no place in the queue.
// The ledger holds a reference to a task from open() until it hands out the one notice that settles it.
// Its Scheduler keeps the queue, and says who is next.
class Ledger {
 public:
  // `cpus` is for the automatic limit, and is asked when that is turned on.
  Ledger(const PoolSettings& settings, bool timings, std::function<std::size_t()> cpus = usable_cpus);

  [[nodiscard]] const PoolSettings& settings() const { return stats_.settings; }
  void change_settings(const PoolSettings& settings, Instant now);

  // Until something needs the time, `now` may be Instant{} in every call.
  [[nodiscard]] bool needs_time() const { return needs_time_; }
  void start_keeping_time(Instant now);

  [[nodiscard]] Load load(std::size_t workers) const {
    return {.workers = workers, .active = active(), .queued = queue().size(), .limit = settings().max};
  }
  // As a task that has just been opened meets it.
  [[nodiscard]] Load load_for(const Task& task, std::size_t workers, Instant now) {
    Load found = load(workers);
    if (needs_time_ && found.below_limit() && !scheduler_.may_start(task, now)) found.limit = found.active;
    return found;
  }
  [[nodiscard]] std::size_t promised() const { return promised_.size(); }
  [[nodiscard]] bool empty() const {
    return queue().empty() && active() == 0 && on_callers_.empty() && too_late_.empty();
  }
  // All but the figures about workers.
  [[nodiscard]] PoolStats stats(Instant now) const;
  [[nodiscard]] std::vector<GroupStats> group_stats(Instant now) const { return scheduler_.group_stats(now); }

  // A task is opened, and then given to exactly one of the six calls that follow.
  Task& open(TaskRef task, Instant now);
  void enqueue(Task& task);
  void promise(Task& task, Instant now);
  void start_on_worker(Task& task, Instant now);
  void start_on_caller(Task& task, Instant now);
  [[nodiscard]] Notice drop(Task& task, Outcome outcome, Cause cause, Instant now);
  // For a task that found no room, and does not run on its caller. It drops that task, or else a queued one
  // whose place the task takes.
  [[nodiscard]] Notice overflow(Task& task, Instant now);

  // Whether it does if it finds no room.
  [[nodiscard]] bool runs_on_caller(const Task& task) const {
    return settings().policy == Policy::caller_runs && task.may_run_on_caller_;
  }
  [[nodiscard]] static bool is_queued(const Task& task) { return task.place_ == Place::queue; }
  [[nodiscard]] static bool has_ended(const Task& task) { return task.place_ == Place::nowhere; }

  void count_rejection() { ++stats_.rejections[settings().policy]; }
  // A queued task can be promised, started or dropped. Null if none waits but those that are held
  // back. It drops any that are too late to start, and take_due() hands out their notices.
  [[nodiscard]] Task* next_queued(Instant now) {
    return needs_time_ ? next_in_time(now) : &static_cast<Task&>(queue().front());
  }
  // A promised task can be started on a worker or dropped.
  [[nodiscard]] Task& next_promised() const { return static_cast<Task&>(promised_.front()); }

  // Whether the worker should measure how this task uses the CPU. Its worker may ask without the lock.
  [[nodiscard]] static bool is_sampled(const Task& task) { return task.is_sampled_; }
  void add_cpu_times(const Task& task, const CpuTimes& times) { scheduler_.add_cpu_times(task, times); }
  [[nodiscard]] Notice finish(Task& task, bool succeeded, Instant now);

  // Drops a task that waits, or tells one that runs to stop. No notice if it has ended, or has been told
  // before.
  [[nodiscard]] Notice interrupt(Task& task, Cause cause, Instant now);
  [[nodiscard]] std::vector<Notice> interrupt_all(Cause cause, Instant now);

  // For a running task. Each is false if it has been told to stop.
  bool make_open_ended(Task& task);
  static bool make_unstoppable(Task& task);
  [[nodiscard]] std::vector<TaskRef> running() const;

  // Nothing expires, becomes stuck or ceases to be held back before this.
  [[nodiscard]] Instant next_due() const {
    if (!needs_time_) return never;
    return too_late_.empty() ? std::min(due_.earliest(), scheduler_.next_review()) : Instant{};
  }
  // The next thing that has expired or become stuck; no notice if there is none.
  [[nodiscard]] Notice take_due(Instant now);

 private:
  using Place = Task::Place;

  [[nodiscard]] std::size_t active() const { return promised_.size() + on_workers_.size(); }
  [[nodiscard]] const Tickets& queue() const { return scheduler_.queue(); }

  [[nodiscard]] Task* next_in_time(Instant now);
  void activate(Task& task, Place place, Instant now);
  void start(Task& task, Instant now);
  [[nodiscard]] Notice close(Task& task, const Verdict& verdict, Instant now);

  [[nodiscard]] Instant expires_at(const Task& task) const;
  [[nodiscard]] Instant stuck_at(const Task& task) const;
  void watch(Task& task);

  template <class Visitor>
  void for_each_task(Visitor visit) const;

  Tickets promised_;
  Tickets on_workers_;
  Tickets on_callers_;
  QueuePrefetcher prefetcher_;
  bool timings_;
  bool needs_time_ = false;
  Scheduler scheduler_{{&promised_, &on_workers_}};
  DueHeap due_;
  std::vector<Notice> too_late_;
  PoolStats stats_;
  std::function<std::size_t()> cpus_;
};

}  // namespace spillway::detail
