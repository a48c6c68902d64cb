#include "engine.hpp"

#include <thread>
#include <utility>

namespace spillway::detail {

Engine::Engine(const PoolOptions& options, PoolSetup setup)
    : setup_(std::move(setup)), ledger_(resolve(options), setup_.timings), options_(options) {}

[[gnu::flatten]] Admission Engine::offer(TaskRef offered, Wake wake_when) {
  Admission admission = Admission::shut_down;
  Notice dropped;
  Worker* searcher = nullptr;
  {
    const Instant ahead = read_clock_ahead();
    const Lock lock(mutex_);
    if (!ledger_.needs_time() && (offered->deadline() != never || offered->share() != Share{})) {
      ledger_.start_keeping_time(Clock::now());
    }
    const Instant now = read_clock(ahead);
    Task& task = ledger_.open(std::move(offered), now);
    if (shut_down_) {
      dropped = ledger_.drop(task, Outcome::rejected, Cause::shut_down, now);
    } else if (task.deadline() <= now) {
      dropped = ledger_.drop(task, Outcome::expired, Cause::timed_out, now);
      admission = Admission::discarded;
    } else {
      admission = place(task, now, dropped);
      arm_timer();
      if (wake_when == Wake::now) searcher = choose_searcher();
    }
  }
  wake(searcher);
  dropped.deliver(setup_);
  return admission;
}

Admission Engine::place(Task& task, Instant now, Notice& dropped) {
  const Load found = ledger_.load_for(task, workers_, now);
  Destination destination = admit(ledger_.settings(), found);
  if (destination == Destination::new_worker) {
    if (start_worker(&task, now)) return Admission::accepted;
    destination = admit_without_growing(ledger_.settings(), found);
  }
  if (destination == Destination::policy) return apply_policy(task, now, dropped);
  if (destination == Destination::idle_worker) {
    ledger_.promise(task, now);
  } else {
    ledger_.enqueue(task);
  }
  return Admission::accepted;
}

Admission Engine::apply_policy(Task& task, Instant now, Notice& dropped) {
  ledger_.count_rejection();
  if (ledger_.runs_on_caller(task)) {
    ledger_.start_on_caller(task, now);
    return Admission::caller_runs;
  }
  dropped = ledger_.overflow(task, now);
  review_waits(now);
  if (dropped.task.get() != &task) return Admission::accepted;
  return dropped.verdict.outcome == Outcome::rejected ? Admission::rejected : Admission::discarded;
}

// Restores invariants 2 and 4 after a worker came free or a bound was raised.
void Engine::start_queued(Instant now) {
  for (Load current = load(); current.queued > 0; current = load()) {
    if (!current.idle_worker_may_run() && !grows_before_queueing(ledger_.settings(), current)) return;
    Task* const next = ledger_.next_queued(now);
    if (next == nullptr) return;
    if (current.idle_worker_may_run()) {
      ledger_.promise(*next, now);
    } else if (!start_worker(next, now)) {
      return;
    }
  }
}

void Engine::run_on_caller(Task& task) {
  const Duty duty(*this);
  const bool succeeded = run_guarded(setup_, task);
  Notice finished;
  {
    const Lock lock(mutex_);
    const Instant now = read_clock();
    finished = ledger_.finish(task, succeeded, now);
    review_waits(now);
    ++callers_settling_;
  }
  finished.deliver(setup_);
  const Lock lock(mutex_);
  --callers_settling_;
  advance_shutdown();
}

// On a busy CPU, the worker that we wake takes our place, and we get it back when that worker blocks or runs
// out of tasks. That is just when another may be needed. So we stand by, and spare it waking one in vain.
void Engine::flush() noexcept {
  Worker* searcher = nullptr;
  bool stands_by = false;
  bool gives_way = false;
  {
    const Lock lock(mutex_);
    gives_way = is_filling_before_a_worker_wakes();
    searcher = choose_searcher();
    stands_by = searcher != nullptr && ledger_.promised() > 1;
    if (stands_by) ++standing_by_;
  }
  wake(searcher);
  if (gives_way) std::this_thread::yield();
  if (!stands_by) return;
  {
    const Lock lock(mutex_);
    --standing_by_;
    searcher = choose_searcher();
  }
  wake(searcher);
}

// That worker may be waiting for the very CPU that goes on to have tasks rejected.
bool Engine::is_filling_before_a_worker_wakes() const {
  return searching_ > 0 && load().queued > ledger_.settings().queue / 2;
}

bool Engine::interrupt(Task& task, Cause cause) {
  Notice notice;
  Worker* searcher = nullptr;
  {
    const Lock lock(mutex_);
    if (cause == Cause::abandoned) ledger_.start_keeping_time(Clock::now());
    const Instant now = read_clock();
    notice = ledger_.interrupt(task, cause, now);
    serve_queue(now);
    arm_timer();
    searcher = choose_searcher();
    advance_shutdown();
  }
  wake(searcher);
  notice.deliver(setup_);
  return notice && notice.kind != Notice::Kind::stop_withheld;
}

bool Engine::make_open_ended(Task& task) {
  const Lock lock(mutex_);
  return ledger_.make_open_ended(task);
}

bool Engine::make_unstoppable(Task& task) {
  const Lock lock(mutex_);
  return Ledger::make_unstoppable(task);
}

std::size_t Engine::prestart(std::size_t most) {
  const Lock lock(mutex_);
  std::size_t started = 0;
  while (started < most && !shut_down_ && workers_ < ledger_.settings().core && start_worker(nullptr, {})) {
    ++started;
  }
  serve_queue(read_clock());
  arm_timer();
  return started;
}

void Engine::reconfigure(const PoolOptions& changes) {
  PoolSettings settings;
  {
    const Lock lock(mutex_);
    const PoolOptions options = options_.with(changes);
    const PoolSettings before = ledger_.settings();
    settings = resolve(options);
    options_ = options;
    ledger_.change_settings(settings, Clock::now());
    serve_queue(read_clock());
    arm_timer();
    const auto retirement = [](const PoolSettings& of) {
      return std::tie(of.core, of.max, of.keep_alive, of.core_timeout);
    };
    if (retirement(settings) != retirement(before)) wake_all();
    wake(choose_searcher());
  }
  if (settings.prestart && (changes.prestart || changes.core || changes.max)) prestart(unbounded);
}

void Engine::shutdown() {
  const Lock lock(mutex_);
  shut_down_ = true;
  wake_all();
  advance_shutdown();
}

std::vector<UnstartedTask> Engine::shutdown_now() {
  std::vector<Notice> notices;
  {
    const Lock lock(mutex_);
    const Instant now = read_clock();
    notices = ledger_.interrupt_all(Cause::shut_down, now);
    review_waits(now);
    shut_down_ = true;
    wake_all();
    advance_shutdown();
  }
  std::vector<UnstartedTask> unstarted;
  for (Notice& notice : notices) {
    notice.deliver(setup_);
    if (notice.kind == Notice::Kind::settle) unstarted.emplace_back(std::move(notice.task));
  }
  return unstarted;
}

// Called whenever a task or a thread may have been the last.
void Engine::advance_shutdown() {
  if (!shut_down_ || !ledger_.empty() || callers_settling_ > 0) return;
  if (timer_running_) {
    timer_woken_.set();
  } else if (threads_.empty()) {
    terminated_.set();
  }
}

bool Engine::await_termination(Instant deadline) { return terminated_.wait_until(deadline); }

void Engine::join() {
  Thread last;
  {
    const Lock lock(mutex_);
    last = std::move(last_to_sign_off_);
  }
  last.join();
}

bool Engine::is_shut_down() const {
  const Lock lock(mutex_);
  return shut_down_;
}

bool Engine::depends_on_this_thread() const {
  const Duty* duty = Duty::innermost;
  while (duty != nullptr && duty->engine_ != this) duty = duty->outer_;
  return duty != nullptr;
}

PoolStats Engine::stats() const {
  const Lock lock(mutex_);
  PoolStats stats = ledger_.stats(read_clock());
  stats.workers = workers_;
  stats.peak_workers = peak_workers_;
  stats.refused_threads = refused_threads_;
  return stats;
}

std::vector<GroupStats> Engine::group_stats() const {
  const Lock lock(mutex_);
  return ledger_.group_stats(read_clock());
}

std::vector<TaskRef> Engine::running() const {
  const Lock lock(mutex_);
  return ledger_.running();
}

Duration Engine::cpu_time() const {
  const Lock lock(mutex_);
  Duration total = retired_cpu_time_;
  for (const Worker& worker : threads_) total += worker.thread.cpu_time();
  return total;
}

}  // namespace spillway::detail
