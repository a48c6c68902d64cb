#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "scheduling/flow.hpp"

namespace spillway::detail {

// The waiting and active tickets of a contended pool, in a tree of Flows for each priority:
//
//   priority ──▶ group ──▶ key ──▶ subkey ──▶ tickets
//
// Its memory is proportional to the number of tickets, and each change takes logarithmic time.
class FairQueue {
 public:
  // How far down the tree a choice goes. Below that, the oldest ticket is taken.
  enum class Sharing : std::uint8_t { none, groups, keys };

  void add_waiting(Ticket& ticket);
  // The ticket may be waiting here, or new.
  void make_active(Ticket& ticket);
  // `used` and `succeeded` are of an active ticket.
  void remove(const Ticket& ticket, Duration used, bool succeeded);

  // Of a ticket that was never added.
  void count_refusal(const Share& share);
  // A ticket with this share was lost to waiting. The ticket need not be here.
  void note_loss(const Share& share, Duration wait, const LossEvidence::Sign& sign);
  // Whether any flow serves its newest ticket first.
  [[nodiscard]] bool is_turned(Instant now) const { return now < turned_until_; }

  // The next ticket of a group that `may_start`; null if there is none.
  [[nodiscard]] Ticket* next(Sharing sharing, const Flow::Filter& may_start, Instant now) const;
  // The ticket that should make room for one with this share; null if none has less right to wait.
  [[nodiscard]] Ticket* victim_for(const Share& share) const;
  // The oldest ticket of this share's priority, or of the narrowest of its flows that has many; null if none.
  [[nodiscard]] Ticket* oldest_near(const Share& share) const;

 private:
  static constexpr std::size_t depth = 3;
  using Path = std::array<std::uint64_t, depth>;

  struct Entry {
    Flow* leaf = nullptr;
    bool is_active = false;
    std::array<Flow::Position, depth + 1> positions{};  // in the leaf and its ancestors, while it waits
  };

  static Path path_of(const Share& share) { return {share.group, share.key, share.subkey}; }
  [[nodiscard]] const Flow& root_of(const Share& share) const {
    return roots_[static_cast<std::size_t>(share.priority)];
  }
  [[nodiscard]] Flow& root_of(const Share& share) { return roots_[static_cast<std::size_t>(share.priority)]; }

  template <class Visitor>
  void for_each_flow_of(const Share& share, Visitor visit);
  Entry& entry_of(const Ticket& ticket);
  [[nodiscard]] Ticket* oldest(const Flow::Filter& may_start) const;

  std::array<Flow, enum_names<Priority>.size()> roots_;
  std::unordered_map<const Ticket*, Entry> entries_;
  std::uint64_t arrivals_ = 0;
  Instant turned_until_;
};

}  // namespace spillway::detail
