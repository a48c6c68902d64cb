#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <tuple>

#include <spillway/detail/ticket.hpp>

#include "scheduling/demand.hpp"
#include "scheduling/loss_evidence.hpp"
#include "scheduling/moving_average.hpp"

namespace spillway::detail {

// A node of a FairQueue: the tickets of one priority, group, key or subkey. It divides what it is given among
// its children, by the same rule at each level:
//
//  1. A light child goes first: one that has only a few tickets waiting, is not losing any, and has not used
//     much more than an equal share. Light children go by arrival and not by what they have used, because
//     taking many small clients in turn would serve each one's stalest ticket.
//  2. Otherwise the child with the fewest active tickets goes first, and among those the one that has used
//     least time. So heavy children get equal time, whatever their tickets cost. While the newest go first, a
//     child with a fresh ticket may go a little ahead of its turn.
//  3. A heavy child that has fallen well behind its share goes before the light ones, which therefore cannot
//     starve it.
//
// Among many children an equal share is small. There, one that asks for clearly less than the others counts
// as light for up to four shares, and so is spared the losses that they are taking anyway.
//
// Time used is measured against a virtual clock, as in weighted fair queueing: it advances by what each child
// would get if all got the same.
class Flow {
 public:
  struct Waiter {
    Ticket* ticket = nullptr;
    std::uint64_t number = 0;          // in order of arrival
    const Flow* child = nullptr;       // that it is under; null in a leaf
    std::uint64_t parents_starts = 0;  // how many tickets the flow's parent had started when it arrived
  };
  using Position = std::list<Waiter>::const_iterator;
  using Children = std::map<std::uint64_t, std::unique_ptr<Flow>>;
  using Filter = std::function<bool(std::uint64_t key)>;

  // So many waiting tickets make a child heavy, and liable to be displaced.
  static constexpr std::size_t many = 4;

  Flow() = default;
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  // For a ticket that is about to be added. It makes the child if there is none.
  Flow& child(std::uint64_t key);
  [[nodiscard]] Flow* find_child(std::uint64_t key) const;
  [[nodiscard]] const Children& children() const { return children_; }
  [[nodiscard]] Flow* parent() const { return parent_; }

  // Also for a ticket that was refused, and so is never added.
  void count_arrival();
  // Each of these four must be followed by update(), and then be done to the parent.
  Position add_waiter(const Waiter& waiter);
  void remove_waiter(Position position);
  void add_active();
  void remove_active(Duration used, bool succeeded);
  // Ranks this flow among its siblings. If it has no ticket left, this may destroy it.
  void update();

  // A ticket was lost to waiting: under the child `key`, unless this is a leaf. Losses turn a flow's order
  // only if they come from several of its children, so that one child cannot turn it for the others.
  void note_loss(std::optional<std::uint64_t> key, Duration wait, const LossEvidence::Sign& sign);
  [[nodiscard]] Instant turned_until() const { return losses_.holds_until(); }
  // Whether its newest ticket should go first, given whether its parent's does. It must have one waiting.
  [[nodiscard]] bool newest_first(bool parent_does, Instant now) const;

  // Null if no child that it `accepts` has a ticket waiting. An empty filter accepts all.
  [[nodiscard]] const Flow* next_child(bool newest_first, const Filter& accepts) const;
  // The child with the most tickets that may be displaced; null if none has any.
  [[nodiscard]] const Flow* longest_child() const;

  // Of the whole subtree, oldest first.
  [[nodiscard]] const std::list<Waiter>& waiters() const { return waiters_; }
  [[nodiscard]] std::size_t displaceable() const { return displaceable_; }

 private:
  // Each rank has the number of one of the flow's tickets in it, so there are no ties.
  using Rank = std::tuple<std::size_t, double, std::uint64_t>;
  using Ranking = std::map<Rank, const Flow*>;

  // A flow's place in one of its parent's rankings.
  class Listing {
   public:
    void set(Ranking& ranking, const Rank& rank, const Flow& flow);
    void clear();
    [[nodiscard]] bool is_in(const Ranking& ranking) const { return ranking_ == &ranking; }

   private:
    Ranking* ranking_ = nullptr;
    Ranking::iterator position_;
  };

  [[nodiscard]] bool is_idle() const { return waiters_.empty() && active_ == 0; }
  [[nodiscard]] bool is_modest() const;
  [[nodiscard]] bool is_light() const;
  [[nodiscard]] bool leads_by(double tickets) const;
  [[nodiscard]] bool is_overdue() const;
  [[nodiscard]] bool is_passed_over() const;
  [[nodiscard]] const Flow& fresher_than(const Flow& best) const;
  void note_idle_child();

  // As a child.
  Flow* parent_ = nullptr;
  std::uint64_t key_ = 0;
  double used_ = 0;  // seconds, on the parent's clock
  Demand demand_;
  Listing by_turn_;
  Listing by_length_;

  std::list<Waiter> waiters_;
  std::size_t displaceable_ = 0;
  std::size_t active_ = 0;
  LossEvidence losses_;
  std::uint64_t last_loser_ = 0;
  Duration lost_after_{};  // the wait of the last ticket that was lost
  bool has_lost_ = false;  // since it last had nothing waiting

  // As a parent.
  Children children_;
  std::size_t busy_children_ = 0;
  Ranking light_;
  Ranking heavy_;
  Ranking lengths_;
  Throughput throughput_;
  double clock_ = 0;
  MovingAverage cost_;  // of a ticket, in seconds
};

}  // namespace spillway::detail
