#pragma once

#include <atomic>

#include <spillway/clock.hpp>
#include <spillway/detail/intrusive_list.hpp>
#include <spillway/share.hpp>

namespace spillway::detail {

// What a Scheduler knows of a task, or of a thread that asks for a downstream place.
class Ticket : public ListNode {
 public:
  void set_share(const Share& share) noexcept { share_ = share; }
  [[nodiscard]] const Share& share() const noexcept { return share_; }

  // Each is Instant{} until it has happened, and in a pool that does not read the clock.
  [[nodiscard]] Instant submitted_at() const noexcept { return submitted_at_; }
  [[nodiscard]] Instant started_at() const noexcept { return started_at_; }
  void set_submitted_at(Instant time) noexcept { submitted_at_ = time; }
  void set_started_at(Instant time) noexcept { started_at_ = time; }

  // Whether its task waits for a downstream place. Any thread may call these.
  [[nodiscard]] bool is_blocked() const noexcept { return is_blocked_.load(std::memory_order_relaxed); }
  void set_blocked(bool is_blocked) noexcept { is_blocked_.store(is_blocked, std::memory_order_relaxed); }

 private:
  Share share_;
  Instant submitted_at_;
  Instant started_at_;
  std::atomic<bool> is_blocked_ = false;
};

}  // namespace spillway::detail
