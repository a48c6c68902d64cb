#include "engine.hpp"

namespace spillway::detail {

void Engine::await_on_worker(AwaitedTask& task) {
  Wait wait;
  wait.task = &task;
  {
    const Lock lock(mutex_);
    waits_.push_back(wait);
    resolve_waits(read_clock());
    arm_timer();
  }
  wait.has_left_queue.wait();
  if (wait.must_run_it) {
    run_on_caller(task);
    return;
  }
  task.wait_until(never);
  const Lock lock(mutex_);
  waits_.remove(wait);
}

// Restores invariant 5. The newest wait is chosen, since the older ones tend to depend on it.
void Engine::resolve_waits(Instant now) {
  std::size_t blocked = 0;
  Wait* newest_for_queued = nullptr;
  waits_.for_each([&](Wait& wait) {
    if (!Ledger::has_ended(*wait.task)) ++blocked;
    if (Ledger::is_queued(*wait.task)) {
      newest_for_queued = &wait;
    } else {
      wait.has_left_queue.set();
    }
  });
  if (newest_for_queued == nullptr || blocked < load().active) return;
  waits_.remove(*newest_for_queued);
  ledger_.start_on_caller(*newest_for_queued->task, now);
  newest_for_queued->must_run_it = true;
  newest_for_queued->has_left_queue.set();
}

}  // namespace spillway::detail
