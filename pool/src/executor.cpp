#include <spillway/executor.hpp>

#include <algorithm>
#include <stdexcept>

#include <spillway/batch.hpp>

#include "engine.hpp"

namespace spillway {

using detail::Engine;

Executor::Executor(const PoolOptions& options, PoolSetup setup)
    : engine_(std::make_shared<Engine>(options, std::move(setup))) {
  if (options.prestart.value_or(false)) prestart_all();
}

Executor::~Executor() {
  engine_->shutdown();
  if (engine_->depends_on_this_thread()) {
    const std::logic_error error("one of the pool's own threads destroyed it, and cannot wait for its tasks");
    detail::report_error(engine_->setup(), "~Executor", std::make_exception_ptr(error));
    return;
  }
  engine_->await_termination(never);
  engine_->join();
}

Admission Executor::offer(TaskRef task) {
  Task& offered = *task;
  const Admission admission = engine_->offer(std::move(task), Engine::Wake::now);
  if (admission == Admission::caller_runs) Batch::run_on_caller(*this, offered);
  return admission;
}

bool Executor::cancel(Task& task) { return engine_->interrupt(task, Cause::cancelled); }
bool Executor::abandon(Task& task) { return engine_->interrupt(task, Cause::abandoned); }
bool Executor::make_open_ended(Task& task) { return engine_->make_open_ended(task); }
bool Executor::make_unstoppable(Task& task) { return engine_->make_unstoppable(task); }

bool Executor::prestart_one() { return engine_->prestart(1) == 1; }
std::size_t Executor::prestart_all() { return engine_->prestart(unbounded); }

void Executor::reconfigure(const PoolOptions& changes) { engine_->reconfigure(changes); }

void Executor::shutdown() { engine_->shutdown(); }
std::vector<UnstartedTask> Executor::shutdown_now() { return engine_->shutdown_now(); }

bool Executor::await_termination(Duration timeout) {
  if (engine_->depends_on_this_thread()) {
    throw std::logic_error(
        "await_termination was called on one of the pool's own threads, and would wait for itself");
  }
  return engine_->await_termination(after(Clock::now(), timeout));
}

bool Executor::is_shut_down() const { return engine_->is_shut_down(); }
bool Executor::is_terminated() const { return engine_->is_terminated(); }
const std::string& Executor::name() const { return engine_->setup().name; }
PoolStats Executor::stats() const { return engine_->stats(); }
std::vector<GroupStats> Executor::group_stats() const { return engine_->group_stats(); }
Duration Executor::cpu_time() const { return engine_->cpu_time(); }

std::vector<std::string> Executor::running() const {
  std::vector<std::string> labels;
  for (const TaskRef& task : engine_->running()) labels.emplace_back(task->label());
  return labels;
}

bool detail::interrupt(const std::weak_ptr<Engine>& pool, Task& task, Cause cause) {
  const std::shared_ptr<Engine> engine = pool.lock();
  return engine && engine->interrupt(task, cause);
}

void detail::await(const std::weak_ptr<Engine>& pool, AwaitedTask& task) {
  Engine* const own = Engine::of_this_worker();
  if (own != nullptr && own == pool.lock().get()) {
    own->await_on_worker(task);
  } else {
    task.wait_until(never);
  }
}

void UnstartedTask::operator()() {
  if (!task_) throw std::logic_error("an unstarted task can be run only once");
  std::exchange(task_, {})->run();
}

Admission Batch::offer(Executor& pool, TaskRef task) {
  Engine* const engine = pool.engine_.get();
  if (std::ranges::find(unflushed_, engine) == unflushed_.end()) unflushed_.push_back(engine);
  return engine->offer(std::move(task), Engine::Wake::later);
}

void Batch::flush() noexcept {
  for (Engine* const engine : unflushed_) engine->flush();
  unflushed_.clear();
}

void Batch::run_on_caller(Executor& pool, Task& task) {
  const std::shared_ptr<Engine> engine = pool.engine_;  // the task may destroy the executor
  engine->run_on_caller(task);
}

}  // namespace spillway
