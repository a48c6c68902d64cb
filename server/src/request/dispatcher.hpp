#pragma once

#include <spillway/batch.hpp>

#include "net/event_loop.hpp"
#include "request/handler_task.hpp"

namespace spillway::detail {

// Gives one event loop's tasks to their pools. No other code on a request's way calls a pool.
class Dispatcher {
 public:
  explicit Dispatcher(EventLoop& loop);

  // For the loop's thread. The task is settled exactly once, whether the pool accepts it or not.
  void submit(HandlerTask& task);

  // Each of these is the call of that name on the task's pool. Any thread may make them.
  static void abandon(HandlerTask& task) { pool_of(task).abandon(task); }
  static bool cancel(HandlerTask& task) { return pool_of(task).cancel(task); }
  static bool make_unstoppable(HandlerTask& task) { return pool_of(task).make_unstoppable(task); }
  static bool make_open_ended(HandlerTask& task) { return pool_of(task).make_open_ended(task); }
  static void run_on_caller(HandlerTask& task) { Batch::run_on_caller(pool_of(task), task); }

 private:
  static Executor& pool_of(const HandlerTask& task) { return *task.route().pool; }

  EventLoop& loop_;
  Batch batch_;
  bool has_requested_turn_ = false;
};

}  // namespace spillway::detail
