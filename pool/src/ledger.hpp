#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <spillway/pool_stats.hpp>
#include <spillway/task.hpp>

#include "adaptive_order.hpp"
#include "admission.hpp"
#include "auto_limit.hpp"
#include "due_heap.hpp"
#include "notice.hpp"
#include "queue_prefetcher.hpp"

namespace spillway::detail {

// Where each of a pool's tasks is, when it is due, and how it ended. It has no thread, no lock and no clock.
//
//   open ──▶ queue ──▶ promised ──▶ worker ──▶ finish
//     ├───────────────────┴───────────┘
//     ├──▶ caller ──▶ finish
//     └──▶ drop, in which queue and promised can end too
//
// A promised task has an idle worker reserved for it: it counts as active, and takes no place in the queue.
// The ledger holds a reference to a task from open() until it hands out the one notice that settles it.
class Ledger {
 public:
  Ledger(const PoolSettings& settings, bool timings);

  [[nodiscard]] const PoolSettings& settings() const { return stats_.settings; }
  void change_settings(const PoolSettings& settings, Instant now);

  // Until something needs the time, `now` may be Instant{} in every call.
  [[nodiscard]] bool needs_time() const { return needs_time_; }
  void start_keeping_time(Instant now);

  [[nodiscard]] Load load(std::size_t workers) const {
    return {.workers = workers, .active = active(), .queued = queue_.size(), .limit = limit()};
  }
  [[nodiscard]] std::size_t promised() const { return promised_.size(); }
  [[nodiscard]] bool empty() const { return queue_.empty() && promised_.empty() && running_.empty(); }
  // All but the figures about workers.
  [[nodiscard]] PoolStats stats(Instant now) const;

  // A task is opened, and then given to exactly one of the five calls that follow.
  Task& open(TaskRef task, Instant now);
  void enqueue(Task& task);
  void promise(Task& task);
  void start_on_worker(Task& task, Instant now);
  void start_on_caller(Task& task, Instant now);
  [[nodiscard]] Notice drop(Task& task, Outcome outcome, Cause cause);

  void count_rejection() { ++stats_.rejections[settings().policy]; }
  [[nodiscard]] Task& oldest_queued() const { return queue_.front(); }
  // A queued task can be promised, started on a worker or dropped.
  [[nodiscard]] Task& next_queued(Instant now) const { return order_.next(queue_, settings().order, now); }
  // A promised task can be started on a worker or dropped.
  [[nodiscard]] Task& next_promised() const { return promised_.front(); }

  [[nodiscard]] Notice finish(Task& task, bool succeeded, Instant now);

  // Drops a task that waits, or tells one that runs to stop. No notice if it has ended, or has been told
  // before.
  [[nodiscard]] Notice interrupt(Task& task, Cause cause, Instant now);
  [[nodiscard]] std::vector<Notice> interrupt_all(Cause cause, Instant now);

  // For a running task. False if it has been told to stop.
  bool make_open_ended(Task& task);
  [[nodiscard]] std::vector<TaskRef> running() const;

  // Nothing expires or becomes stuck before this.
  [[nodiscard]] Instant next_due() const { return due_.earliest(); }
  // The next thing that has expired or become stuck; no notice if there is none.
  [[nodiscard]] Notice take_due(Instant now);

 private:
  using Place = Task::Place;

  [[nodiscard]] std::size_t active() const { return promised_.size() + running_.size() - stats_.on_callers; }
  [[nodiscard]] std::size_t limit() const {
    return auto_limit_ ? std::min(auto_limit_->limit() + exempt_.size(), settings().max) : settings().max;
  }

  void move(Task& task, Place place);
  void start(Task& task, Place place, Instant now);
  [[nodiscard]] Notice close(Task& task, const Verdict& verdict);
  void learn_from(const Task& finished, Instant now);
  void note_loss_in_queue(const Task& lost, Instant now);

  [[nodiscard]] Instant expires_at(const Task& task) const;
  [[nodiscard]] Instant stuck_at(const Task& task) const;
  void watch(Task& task);

  template <class Visitor>
  void for_each_task(Visitor visit) const;

  IntrusiveList<Task> queue_;
  IntrusiveList<Task> promised_;
  IntrusiveList<Task> running_;  // on workers and on callers
  QueuePrefetcher prefetcher_;
  bool timings_;
  bool needs_time_;
  AdaptiveOrder order_;
  DueHeap due_;
  PoolStats stats_;
  std::optional<AutoLimit> auto_limit_;
  std::vector<const Task*> exempt_;  // running tasks that the automatic limit does not count
  Instant last_progress_;            // under an automatic limit: when a place last came free
};

}  // namespace spillway::detail
