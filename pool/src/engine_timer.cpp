#include <vector>

#include <spillway/this_thread.hpp>

#include "engine.hpp"

namespace spillway::detail {

void Engine::wake_timer() {
  if (!timer_running_) {
    timer_running_ = timer_.start(0, [engine = shared_from_this()] { engine->keep_time(); });
    if (!timer_running_) {
      ++refused_threads_;  // timer_due_ stays as it is, so the next task tries again
      return;
    }
  }
  timer_due_ = ledger_.next_due();
  timer_woken_.set();
}

void Engine::keep_time() {
  constexpr std::size_t most_in_one_section = 256;  // a mass expiry must not keep the workers out
  const Duty duty(*this);
  this_thread::set_name(setup_.name + "-timer");

  std::vector<Notice> notices;
  Thread predecessor;
  while (true) {
    Instant due;
    Worker* searcher = nullptr;
    {
      const Lock lock(mutex_);
      if (shut_down_ && ledger_.empty()) {
        timer_running_ = false;
        predecessor = sign_off(timer_);
        advance_shutdown();
        break;
      }
      const Instant now = read_clock();
      while (notices.size() < most_in_one_section) {
        Notice notice = ledger_.take_due(now);
        if (!notice) break;
        notices.push_back(std::move(notice));
      }
      serve_queue(now);
      searcher = choose_searcher();
      due = timer_due_ = ledger_.next_due();
      timer_woken_.reset();
      advance_shutdown();
    }
    wake(searcher);
    for (const Notice& notice : notices) notice.deliver(setup_);
    notices.clear();
    timer_woken_.wait_until(due);
  }
  predecessor.join();
}

}  // namespace spillway::detail
