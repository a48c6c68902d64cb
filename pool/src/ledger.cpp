#include "ledger.hpp"

#include <algorithm>
#include <utility>

namespace spillway::detail {
namespace {

constexpr Outcome outcome_of_interruption(Cause cause) {
  return cause == Cause::timed_out ? Outcome::expired : Outcome::cancelled;
}

// A task with no end of its own is meant to go on until its owner leaves, so that is no loss.
constexpr Scheduler::Ending ending_of(Cause stop_cause, bool open_ended) {
  if (stop_cause == Cause::none) return Scheduler::Ending::served;
  const bool is_loss = stop_cause == Cause::timed_out || stop_cause == Cause::abandoned;
  return is_loss && !open_ended ? Scheduler::Ending::lost : Scheduler::Ending::withdrawn;
}

bool depends_on_time(const PoolSettings& settings) {
  const Duration longest = std::max({settings.queue_timeout, settings.request_timeout, settings.stuck_after});
  return longest > Duration::zero() || settings.limit == Limit::automatic;
}

}  // namespace

template <class Visitor>
void Ledger::for_each_task(Visitor visit) const {
  for (const Tickets* list : {&promised_, &queue(), &on_workers_, &on_callers_}) {
    list->for_each([&visit](Ticket& ticket) { visit(static_cast<Task&>(ticket)); });
  }
}

Ledger::Ledger(const PoolSettings& settings, bool timings, std::function<std::size_t()> cpus)
    : timings_(timings), cpus_(std::move(cpus)) {
  if (timings) start_keeping_time({});
  change_settings(settings, {});
}

void Ledger::change_settings(const PoolSettings& settings, Instant now) {
  stats_.settings = settings;
  scheduler_.configure({.capacity = settings.max,
                        .order = settings.order,
                        .limit = settings.limit,
                        .cpus = settings.limit == Limit::automatic ? cpus_() : 1});
  if (depends_on_time(settings)) start_keeping_time(now);
  for_each_task([this](Task& task) { watch(task); });
}

void Ledger::start_keeping_time(Instant now) {
  if (std::exchange(needs_time_, true)) return;
  scheduler_.start_keeping_time(now);
  // A running task may be reading its own times, so those stay unknown.
  const auto stamp = [now](Ticket& ticket) { ticket.set_submitted_at(now); };
  promised_.for_each(stamp);
  queue().for_each(stamp);
}

PoolStats Ledger::stats(Instant now) const {
  PoolStats stats = stats_;
  stats.active = active();
  stats.queued = queue().size();
  stats.on_callers = on_callers_.size();
  stats.concurrency_limit = scheduler_.is_limiting(now) ? std::min(active(), settings().max) : settings().max;
  stats.reserved = scheduler_.reserved(now);
  stats.overloaded = scheduler_.is_overloaded(now);
  stats.newest_first = scheduler_.is_newest_first(now);
  return stats;
}

Task& Ledger::open(TaskRef task, Instant now) {
  ++stats_.submitted;
  if (needs_time_) {
    task->set_submitted_at(now);
    const Instant pool_deadline = task->overrides_deadline_ ? never : expiry(now, settings().request_timeout);
    task->deadline_ = std::min(task->deadline_, pool_deadline);
    scheduler_.arrive(*task, now);
  }
  return *task.release();
}

void Ledger::enqueue(Task& task) {
  scheduler_.enqueue(task);
  prefetcher_.note_arrival(task);
  task.place_ = Place::queue;
  stats_.peak_queued = std::max(stats_.peak_queued, queue().size());
  watch(task);
}

void Ledger::promise(Task& task, Instant now) {
  activate(task, Place::promised, now);
  watch(task);
}

void Ledger::start_on_worker(Task& task, Instant now) {
  activate(task, Place::worker, now);
  start(task, now);
  if (needs_time_) task.is_sampled_ = scheduler_.wants_cpu_times(task, now);
}

void Ledger::start_on_caller(Task& task, Instant now) {
  if (task.place_ == Place::queue) {
    prefetcher_.note_departure(task);
    scheduler_.remove(task);
  }
  on_callers_.push_back(task);
  task.place_ = Place::caller;
  start(task, now);
}

void Ledger::activate(Task& task, Place place, Instant now) {
  const Place from = std::exchange(task.place_, place);
  if (from == Place::queue) prefetcher_.note_departure(task);
  if (from == Place::promised) {
    promised_.remove(task);
  } else {
    scheduler_.activate(task, from == Place::queue, now);
  }
  (place == Place::promised ? promised_ : on_workers_).push_back(task);
  stats_.peak_active = std::max(stats_.peak_active, active());
}

void Ledger::start(Task& task, Instant now) {
  if (!needs_time_) return;
  task.set_started_at(now);
  if (timings_) stats_.queue_wait.record(now - task.submitted_at());
  watch(task);
}

Notice Ledger::drop(Task& task, Outcome outcome, Cause cause, Instant now) {
  return close(task, {.outcome = outcome, .cause = cause, .started = false}, now);
}

Notice Ledger::overflow(Task& task, Instant now) {
  const Policy policy = settings().policy;
  Ticket* victim = policy == Policy::caller_runs ? nullptr : scheduler_.victim_for(task, now);
  const Cause cause = victim != nullptr ? Cause::displaced : Cause::pool_full;
  if (victim == nullptr && policy == Policy::discard_oldest) victim = scheduler_.oldest_to_discard(task);

  Task& loser = victim != nullptr ? static_cast<Task&>(*victim) : task;
  const bool is_rejected = victim == nullptr && (policy == Policy::abort || policy == Policy::caller_runs);
  scheduler_.note_loss(loser, cause == Cause::displaced ? Loss::displaced : Loss::refused, now);
  Notice dropped = drop(loser, is_rejected ? Outcome::rejected : Outcome::discarded, cause, now);
  if (victim != nullptr) enqueue(task);
  return dropped;
}

Task* Ledger::next_in_time(Instant now) {
  while (!queue().empty()) {
    const auto [ticket, is_too_late] = scheduler_.next(now);
    if (!is_too_late) return static_cast<Task*>(ticket);
    too_late_.push_back(interrupt(static_cast<Task&>(*ticket), Cause::timed_out, now));
  }
  return nullptr;
}

Notice Ledger::finish(Task& task, bool succeeded, Instant now) {
  Outcome outcome = task.place_ == Place::caller ? Outcome::caller_ran : Outcome::completed;
  if (!succeeded) outcome = Outcome::failed;
  if (task.stop_cause_ != Cause::none) outcome = outcome_of_interruption(task.stop_cause_);
  if (task.stuck_) --stats_.stuck;
  if (timings_) stats_.run_time.record(now - task.started_at());
  return close(task, {.outcome = outcome, .cause = task.stop_cause_, .started = true}, now);
}

Notice Ledger::close(Task& task, const Verdict& verdict, Instant now) {
  switch (std::exchange(task.place_, Place::nowhere)) {
    case Place::nowhere:
      break;
    case Place::queue:
      prefetcher_.note_departure(task);
      scheduler_.remove(task);
      break;
    case Place::promised:
      scheduler_.release(task, Scheduler::Ending::withdrawn, now);
      promised_.remove(task);
      break;
    case Place::worker:
      scheduler_.release(task, ending_of(verdict.cause, task.open_ended_), now);
      on_workers_.remove(task);
      break;
    case Place::caller:
      on_callers_.remove(task);
  }
  due_.remove(task);
  ++stats_.tasks[verdict.outcome];
  return {.kind = Notice::Kind::settle, .verdict = verdict, .task = TaskRef::adopt(task)};
}

Notice Ledger::interrupt(Task& task, Cause cause, Instant now) {
  if (task.place_ == Place::nowhere || task.stop_cause_ != Cause::none) return {};
  if (task.stopping_ != Task::Stopping::allowed) {
    if (std::exchange(task.stopping_, Task::Stopping::withheld) == Task::Stopping::withheld) return {};
    return {.kind = Notice::Kind::stop_withheld, .verdict = {.cause = cause}, .task = TaskRef(task)};
  }
  if (ending_of(cause, task.open_ended_) == Scheduler::Ending::lost) {
    scheduler_.note_loss(task, cause == Cause::timed_out ? Loss::expired : Loss::abandoned, now);
  }
  if (task.place_ == Place::queue || task.place_ == Place::promised) {
    return drop(task, outcome_of_interruption(cause), cause, now);
  }
  task.stop_cause_ = cause;
  return {.kind = Notice::Kind::stop, .verdict = {.cause = cause}, .task = TaskRef(task)};
}

std::vector<Notice> Ledger::interrupt_all(Cause cause, Instant now) {
  std::vector<Notice> notices;
  notices.reserve(queue().size() + active() + on_callers_.size());
  for_each_task([&](Task& task) {
    if (Notice notice = interrupt(task, cause, now)) notices.push_back(std::move(notice));
  });
  return notices;
}

bool Ledger::make_open_ended(Task& task) {
  if (task.stop_cause_ != Cause::none) return false;
  task.open_ended_ = true;
  task.stopping_ = Task::Stopping::allowed;
  if (std::exchange(task.stuck_, false)) --stats_.stuck;
  return true;
}

bool Ledger::make_unstoppable(Task& task) {
  if (task.stop_cause_ != Cause::none) return false;
  task.stopping_ = std::max(task.stopping_, Task::Stopping::forbidden);
  return true;
}

std::vector<TaskRef> Ledger::running() const {
  std::vector<TaskRef> tasks;
  for (const Tickets* list : {&on_workers_, &on_callers_}) {
    list->for_each([&tasks](Ticket& ticket) { tasks.emplace_back(static_cast<Task&>(ticket)); });
  }
  return tasks;
}

Notice Ledger::take_due(Instant now) {
  scheduler_.review_if_due(now);
  if (!too_late_.empty()) {
    Notice notice = std::move(too_late_.back());
    too_late_.pop_back();
    return notice;
  }
  while (due_.earliest() <= now) {
    Task& task = due_.top();
    if (expires_at(task) <= now) return interrupt(task, Cause::timed_out, now);
    if (stuck_at(task) <= now) {
      task.stuck_ = true;
      ++stats_.stuck;
      return {.kind = Notice::Kind::stuck, .task = TaskRef(task), .running_for = now - task.started_at()};
    }
    // What it was due for has been dealt with, or no longer applies.
    due_.remove(task);
    watch(task);
  }
  return {};
}

Instant Ledger::expires_at(const Task& task) const {
  if (task.stop_cause_ != Cause::none || task.open_ended_) return never;
  if (task.stopping_ == Task::Stopping::withheld) return never;
  if (task.place_ != Place::queue) return task.deadline_;
  return std::min(task.deadline_, expiry(task.submitted_at(), settings().queue_timeout));
}

Instant Ledger::stuck_at(const Task& task) const {
  if (task.started_at() == Instant{} || task.stuck_ || task.open_ended_) return never;
  const Instant usual = expiry(task.started_at(), settings().stuck_after);
  // A task that was allowed more time than that is not stuck until it has overrun it.
  const bool is_allowed_more = task.overrides_deadline_ && task.deadline_ != never && task.deadline_ >= usual;
  return is_allowed_more ? expiry(task.deadline_, settings().stuck_after) : usual;
}

void Ledger::watch(Task& task) {
  if (needs_time_) due_.look_by(task, std::min(expires_at(task), stuck_at(task)));
}

}  // namespace spillway::detail
