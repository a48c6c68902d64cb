#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include <spillway/clock.hpp>

namespace spillway::detail {

// Counts the requests to stop a server. Any thread may call it.
class StopRequests {
 public:
  // However often it is called, it is only ever the first request.
  void request() { raise_by(0); }
  // Each call counts, as each signal does.
  void insist() { raise_by(1); }

  // False if there have not been that many by the deadline.
  bool wait_for(int count, Instant deadline) {
    std::unique_lock lock(mutex_);
    return changed_.wait_until(lock, deadline, [&] { return count_ >= count; });
  }

 private:
  void raise_by(int step) {
    const std::scoped_lock lock(mutex_);
    count_ = std::max(count_ + step, 1);
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
};

}  // namespace spillway::detail
