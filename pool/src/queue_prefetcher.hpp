#pragma once

#include <cstddef>

#include <spillway/detail/intrusive_list.hpp>
#include <spillway/task.hpp>

#include "prefetch.hpp"

namespace spillway::detail {

// A queued task was last written by another core, and a linked list reveals only one such task at a time. So
// each is told of one that came some way behind it, and fetches that one as it leaves.
class QueuePrefetcher {
 public:
  // The task has just become the back of the queue.
  void note_arrival(Task& task) {
    if (next_to_tell_ == nullptr) {
      next_to_tell_ = &task;
      arrivals_to_skip_ = distance - 1;
    } else if (arrivals_to_skip_ > 0) {
      --arrivals_to_skip_;
    } else {
      next_to_tell_->follower_ = &task;
      next_to_tell_ = &static_cast<Task&>(IntrusiveList<Ticket>::after(*next_to_tell_));
    }
  }

  void note_departure(const Task& task) {
    if (&task == next_to_tell_) next_to_tell_ = nullptr;
    if (task.follower_ != nullptr) prefetch_task(task.follower_);
  }

 private:
  static constexpr std::size_t distance = 16;  // so many empty tasks take as long as a fetch from a far core

  Task* next_to_tell_ = nullptr;  // in the queue, or null
  std::size_t arrivals_to_skip_ = 0;
};

}  // namespace spillway::detail
