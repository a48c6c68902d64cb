#include "request/dispatcher.hpp"

#include <utility>

namespace spillway::detail {

// Workers are woken once for all the requests that the loop has read since its last turn.
Dispatcher::Dispatcher(EventLoop& loop) : loop_(loop) {
  loop.set_turn_action([this] {
    has_requested_turn_ = false;
    batch_.flush();
  });
}

void Dispatcher::submit(HandlerTask& task) {
  // A stream keeps the thread that it runs on, and only a few can be spared.
  if (task.route().history->has_streamed && !loop_.can_detach()) task.keep_off_caller();
  if (batch_.offer(pool_of(task), TaskRef(task)) == Admission::caller_runs) {
    batch_.flush();
    loop_.pause_for(Callback::to<&HandlerTask::run_on_caller>(task));
  } else if (!std::exchange(has_requested_turn_, true)) {
    loop_.request_turn();
  }
}

}  // namespace spillway::detail
