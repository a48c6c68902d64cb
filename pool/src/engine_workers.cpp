#include <algorithm>
#include <string>
#include <utility>

#include <spillway/this_thread.hpp>

#include "engine.hpp"
#include "os/cpu_times.hpp"

namespace spillway::detail {

// The thread is started under the mutex, so that a refusal has nothing to undo.
bool Engine::start_worker(Task* first, Instant now) {
  const auto self = threads_.emplace(threads_.end());
  const auto body = [engine = shared_from_this(), self, first, number = workers_started_ + 1] {
    this_thread::set_name(engine->setup_.name + "-" + std::to_string(number));
    engine->work(self, first);
  };
  if (!self->thread.start(setup_.stack_size, body)) {
    threads_.erase(self);
    ++refused_threads_;
    return false;
  }
  ++workers_started_;
  peak_workers_ = std::max(peak_workers_, ++workers_);
  if (first == nullptr) return true;
  ledger_.start_on_worker(*first, now);
  // Those who fell asleep with no keep-alive need one now. Each has a task promised, or we would not grow.
  if (workers_ == ledger_.settings().core + 1) wake_all();
  return true;
}

void Engine::work(Workers::iterator self, Task* first) {
  const Duty duty(*this);
  workers_engine = this;
  {
    const Lock started(mutex_);  // start_worker() writes to the first task until it lets go
  }
  call_hook(setup_, "on_worker_start", setup_.hooks.on_worker_start);
  Step step = first != nullptr ? run(*self, *first) : search(*self, false);
  while (step.action != Step::Action::retire) {
    step = step.action == Step::Action::run ? run(*self, *step.task) : sleep(*self, step.keep_alive);
  }
  workers_engine = nullptr;
  call_hook(setup_, "on_worker_stop", setup_.hooks.on_worker_stop);

  const Duration cpu_time = this_thread::cpu_time();
  Thread predecessor;
  {
    const Lock lock(mutex_);
    retired_cpu_time_ += cpu_time;
    predecessor = sign_off(self->thread);
    threads_.erase(self);
    advance_shutdown();
  }
  predecessor.join();
}

[[gnu::flatten]] Engine::Step Engine::run(Worker& self, Task& task) {
  const bool succeeded = Ledger::is_sampled(task) ? run_sampled(task) : run_guarded(setup_, task);
  Notice finished;
  Step step;
  {
    const Instant ahead = read_clock_ahead();
    const Lock lock(mutex_);
    const Instant now = read_clock(ahead);
    finished = ledger_.finish(task, succeeded, now);
    step = next_step(self, now, false);
  }
  wake(step.to_wake);
  finished.task->settle(finished.verdict);
  return step;
}

bool Engine::run_sampled(Task& task) {
  const std::optional<CpuTimes> before = read_cpu_times();
  const bool succeeded = run_guarded(setup_, task);
  const std::optional<CpuTimes> after = read_cpu_times();
  const Lock lock(mutex_);
  if (before && after) ledger_.add_cpu_times(task, *after - *before);
  return succeeded;
}

Engine::Step Engine::sleep(Worker& self, Duration keep_alive) {
  self.woken.spin_briefly();
  if (!self.woken.wait_until(keep_alive == Duration::zero() ? never : after(Clock::now(), keep_alive))) {
    Step step;
    bool idled_out = false;
    {
      const Lock lock(mutex_);
      idled_out = std::exchange(self.asleep, false);
      if (idled_out) {
        sleepers_.remove(self);
        step = next_step(self, read_clock(), true);
      }
    }
    if (idled_out) {
      wake(step.to_wake);
      return step;
    }
    self.woken.wait();  // we were chosen just as the keep-alive ran out, and the signal is on its way
  }
  return search(self, true);
}

Engine::Step Engine::search(Worker& self, bool was_woken) {
  Step step;
  {
    const Lock lock(mutex_);
    if (was_woken) --searching_;
    step = next_step(self, read_clock(), false);
  }
  wake(step.to_wake);
  return step;
}

// On entry the worker is in none of its states.
Engine::Step Engine::next_step(Worker& self, Instant now, bool idled_out) {
  const PoolSettings& settings = ledger_.settings();
  const bool surplus = workers_ > settings.max && workers_ > load().active;
  if (surplus) --workers_;
  serve_queue(now);

  Step step;
  if (surplus) {
    step.action = Step::Action::retire;
  } else if (ledger_.promised() > 0) {
    step = {.action = Step::Action::run, .task = &ledger_.next_promised()};
    ledger_.start_on_worker(*step.task, now);
  } else if (const bool shrinks = may_shrink(settings, workers_);
             shut_down_ || (shrinks && (idled_out || settings.keep_alive == Duration::zero()))) {
    step.action = Step::Action::retire;
    --workers_;
  } else {
    step = {.action = Step::Action::sleep, .keep_alive = shrinks ? settings.keep_alive : Duration::zero()};
    self.woken.reset();
    self.asleep = true;
    sleepers_.push_back(self);
  }
  arm_timer();
  step.to_wake = choose_searcher();
  return step;
}

// Restores invariant 3. Only one worker is woken at a time: if tasks are short, it does them all.
Engine::Worker* Engine::choose_searcher() {
  const bool is_needed = searching_ == 0 && standing_by_ == 0 && ledger_.promised() > 0;
  return is_needed && !sleepers_.empty() ? &rouse_newest_sleeper() : nullptr;
}

// The newest has the warmest cache, and leaves the others to reach their keep-alive.
Engine::Worker& Engine::rouse_newest_sleeper() {
  Worker& worker = sleepers_.back();
  sleepers_.remove(worker);
  worker.asleep = false;
  ++searching_;
  return worker;
}

void Engine::wake_all() {
  while (!sleepers_.empty()) wake(&rouse_newest_sleeper());
}

void Engine::wake(Worker* worker) noexcept {
  if (worker != nullptr) worker->woken.set();
}

// Each ending thread joins the one before it, and join() takes the last, so that none outlives the pool.
Thread Engine::sign_off(Thread& own) { return std::exchange(last_to_sign_off_, std::move(own)); }

}  // namespace spillway::detail
