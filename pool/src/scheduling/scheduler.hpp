#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include <spillway/detail/ticket.hpp>
#include <spillway/pool_options.hpp>

#include "scheduling/fair_queue.hpp"
#include "scheduling/groups.hpp"
#include "scheduling/loss_evidence.hpp"
#include "scheduling/reserve.hpp"

namespace spillway::detail {

using Tickets = IntrusiveList<Ticket>;

// Decides who is next and who gives way, for an executor's workers and a downstream's places alike. It has no
// thread, no lock and no clock.
//
//   arrive ──▶ enqueue ──▶ activate ──▶ release
//     │           └──▶ remove  ▲
//     └────────────────────────┘
//
// It has three states, and returns to the first when the queue is empty and nothing has been lost for a
// while.
//
//   calm        One list, first in, first out. This is all that most tickets cost.
//   contended   Several groups wait, or one is held back, or a ticket was lost. A FairQueue is built, and the
//               groups share the capacity. Each group is still first in, first out.
//   overloaded  Several tickets were lost. Keys share each group's part, a flow that is losing tickets serves
//               its newest first, and the automatic limit keeps tasks from waiting for CPUs or downstreams.
//
// With Order::fifo there is no sharing and no reserve. The FairQueue then serves only to pass over a group
// that the automatic limit holds back.
class Scheduler {
 public:
  struct Settings {
    std::size_t capacity = 1;
    Order order = Order::adaptive;
    Limit limit = Limit::fixed;
    std::size_t cpus = 1;
  };

  // How an active ticket ended. One that was stopped for a reason of its owner's, or never ran, is
  // `withdrawn`.
  enum class Ending : std::uint8_t { served, lost, withdrawn };

  struct Next {
    Ticket* ticket = nullptr;  // null if all who wait are held back
    // Its owner would be gone before it ended, so it is better dropped than started.
    bool is_too_late = false;
  };

  // The owner keeps its active tickets on these lists. A ticket joins one after activate(), and leaves it
  // after release().
  explicit Scheduler(std::vector<const Tickets*> active_lists) : active_lists_(std::move(active_lists)) {}

  void configure(const Settings& settings);

  // Until this is called the scheduler is a plain list, which learns nothing. All tickets must then have the
  // default Share, and arrive(), may_start() and next() must not be called.
  void start_keeping_time(Instant now);

  void arrive(const Ticket& ticket, Instant now) {
    groups_.note_arrival(ticket.share().group, now);
    if (state_ != State::calm) calm_down_if_quiet(now);
  }
  // Whether the ticket may use capacity that is free. If not, another is active, whose end will change that.
  [[nodiscard]] bool may_start(const Ticket& ticket, Instant now) {
    review_if_due(now);
    return may_start(groups_[ticket.share().group], now);
  }
  void enqueue(Ticket& ticket);
  // Who should have capacity that is free. The queue must not be empty.
  [[nodiscard]] Next next(Instant now);
  void activate(Ticket& ticket, bool was_queued, Instant now);
  void remove(Ticket& ticket);
  void release(const Ticket& ticket, Ending ending, Instant now);

  // When the queue is full: a waiting ticket that has less right to its place than the newcomer, or null.
  [[nodiscard]] Ticket* victim_for(const Ticket& newcomer, Instant now);
  // Failing that, the ticket that Policy::discard_oldest drops; null if the newcomer must go instead.
  [[nodiscard]] Ticket* oldest_to_discard(const Ticket& newcomer) const;
  // Before the ticket is removed or released, if it is.
  void note_loss(const Ticket& ticket, Loss loss, Instant now);

  // Whether to measure how a ticket that is starting uses the CPU. It says yes to about a hundred a second.
  [[nodiscard]] bool wants_cpu_times(const Ticket& ticket, Instant now);
  void add_cpu_times(const Ticket& ticket, const CpuTimes& times) {
    groups_[ticket.share().group].cpu.add(times);
  }

  // By this time the owner must call review_if_due() and look for a next ticket, even if nothing has
  // happened.
  [[nodiscard]] Instant next_review() const {
    return is_limited() && !queue_.empty() && active_ < settings_.capacity ? next_review_ : never;
  }
  void review_if_due(Instant now) {
    if (now >= next_review_) review(now);
  }

  [[nodiscard]] const Tickets& queue() const { return queue_; }
  [[nodiscard]] bool is_overloaded(Instant now) const { return now < losses_.holds_until(); }
  [[nodiscard]] bool is_newest_first(Instant now) const {
    return sharing() == FairQueue::Sharing::keys && fair_queue_->is_turned(now);
  }
  // Whether the automatic limit keeps a ticket waiting.
  [[nodiscard]] bool is_limiting(Instant now) const;
  // How much capacity is free only because it is reserved.
  [[nodiscard]] std::size_t reserved(Instant now) const;
  // Of the groups that have had a ticket.
  [[nodiscard]] std::vector<GroupStats> group_stats(Instant now) const;

 private:
  enum class State : std::uint8_t { calm, contended, overloaded };

  [[nodiscard]] bool may_start(const Group& group, Instant now) const {
    return is_within_limit(group, now) && !is_held_by_reserve(group, now);
  }
  [[nodiscard]] bool is_within_limit(const Group& group, Instant now) const;
  [[nodiscard]] bool is_held_by_reserve(const Group& group, Instant now) const {
    return active_ + reserve_ >= settings_.capacity && reserve_ > 0 &&
           is_kept_from_reserve(group, groups_, settings_.capacity, now);
  }
  [[nodiscard]] bool is_limited() const {
    return state_ == State::overloaded && settings_.limit == Limit::automatic;
  }
  [[nodiscard]] FairQueue::Sharing sharing() const;
  [[nodiscard]] bool groups_compete(Instant now) const;
  [[nodiscard]] std::optional<Duration> harmful_wait(const Ticket& ticket, Loss loss, Instant now) const;

  [[gnu::noinline]] void contend(Instant until);
  [[gnu::noinline]] void calm_down_if_quiet(Instant now);
  [[gnu::noinline]] Next next_when_contended(Instant now);
  [[gnu::noinline]] void review(Instant now);

  template <class Visitor>
  void for_each_active(Visitor visit) const {
    for (const Tickets* list : active_lists_) list->for_each(visit);
  }

  Tickets queue_;
  std::size_t active_ = 0;
  std::size_t reserve_ = 0;
  bool is_timed_ = false;
  State state_ = State::calm;
  bool has_seen_a_key_ = false;
  Instant next_review_ = never;
  Settings settings_;
  Groups groups_;
  std::unique_ptr<FairQueue> fair_queue_;  // unless calm

  LossEvidence losses_;
  Instant contended_until_;
  std::size_t served_since_trouble_ = 0;
  std::vector<const Tickets*> active_lists_;
};

}  // namespace spillway::detail
