#include "scheduling/fair_queue.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace spillway::detail {
namespace {

// Makes a change to a leaf and to each of its ancestors. `change` also gets their height above the leaf.
template <class Change>
void change_upward(Flow* flow, Change change) {
  for (std::size_t height = 0; flow != nullptr; ++height) {
    change(*flow, height);
    std::exchange(flow, flow->parent())->update();
  }
}

// The oldest ticket at the end of the longest branch.
Ticket* victim_in(const Flow* flow) {
  while (const Flow* const longest = flow->longest_child()) flow = longest;
  return flow->waiters().front().ticket;
}

}  // namespace

FairQueue::Entry& FairQueue::entry_of(const Ticket& ticket) {
  Entry& entry = entries_[&ticket];
  if (entry.leaf != nullptr) return entry;
  entry.leaf = &root_of(ticket.share());
  for (const std::uint64_t key : path_of(ticket.share())) entry.leaf = &entry.leaf->child(key);
  for (Flow* flow = entry.leaf; flow != nullptr; flow = flow->parent()) flow->count_arrival();
  return entry;
}

void FairQueue::add_waiting(Ticket& ticket) {
  Entry& entry = entry_of(ticket);
  Flow::Waiter waiter{.ticket = &ticket, .number = ++arrivals_};
  change_upward(entry.leaf, [&](Flow& flow, std::size_t height) {
    entry.positions[height] = flow.add_waiter(waiter);
    waiter.child = &flow;
  });
}

void FairQueue::make_active(Ticket& ticket) {
  const bool was_waiting = entries_.contains(&ticket);
  Entry& entry = entry_of(ticket);
  entry.is_active = true;
  change_upward(entry.leaf, [&](Flow& flow, std::size_t height) {
    if (was_waiting) flow.remove_waiter(entry.positions[height]);
    flow.add_active();
  });
}

void FairQueue::remove(const Ticket& ticket, Duration used, bool succeeded) {
  const Entry entry = entries_.extract(&ticket).mapped();
  change_upward(entry.leaf, [&](Flow& flow, std::size_t height) {
    entry.is_active ? flow.remove_active(used, succeeded) : flow.remove_waiter(entry.positions[height]);
  });
}

// Calls `visit` with each flow that exists on the way down to a share's leaf, and the key of the next.
template <class Visitor>
void FairQueue::for_each_flow_of(const Share& share, Visitor visit) {
  Flow* flow = &root_of(share);
  for (const std::uint64_t key : path_of(share)) {
    visit(*flow, std::optional(key));
    flow = flow->find_child(key);
    if (flow == nullptr) return;
  }
  visit(*flow, std::optional<std::uint64_t>());
}

void FairQueue::count_refusal(const Share& share) {
  for_each_flow_of(share, [](Flow& flow, auto /*key*/) { flow.count_arrival(); });
}

void FairQueue::note_loss(const Share& share, Duration wait, const LossEvidence::Sign& sign) {
  for_each_flow_of(share, [&](Flow& flow, std::optional<std::uint64_t> key) {
    flow.note_loss(key, wait, sign);
    turned_until_ = std::max(turned_until_, flow.turned_until());
  });
}

Ticket* FairQueue::next(Sharing sharing, const Flow::Filter& may_start, Instant now) const {
  if (sharing == Sharing::none) return oldest(may_start);
  for (const Flow& root : std::views::reverse(roots_)) {
    bool newest_first = root.newest_first(false, now);
    const Flow* flow = root.next_child(newest_first, may_start);
    if (flow == nullptr) continue;
    if (sharing == Sharing::groups) return flow->waiters().front().ticket;
    for (const Flow* child = flow; child != nullptr; child = flow->next_child(newest_first, {})) {
      flow = child;
      newest_first = flow->newest_first(newest_first, now);
    }
    return (newest_first ? flow->waiters().back() : flow->waiters().front()).ticket;
  }
  return nullptr;
}

Ticket* FairQueue::oldest(const Flow::Filter& may_start) const {
  const Flow::Waiter* oldest = nullptr;
  for (const Flow& root : roots_) {
    for (const auto& [group, flow] : root.children()) {
      if (flow->waiters().empty()) continue;
      const Flow::Waiter& front = flow->waiters().front();
      if ((oldest == nullptr || front.number < oldest->number) && may_start(group)) oldest = &front;
    }
  }
  return oldest == nullptr ? nullptr : oldest->ticket;
}

Ticket* FairQueue::victim_for(const Share& share) const {
  const Flow* own = &root_of(share);
  for (const Flow* lower = roots_.data(); lower != own; ++lower) {
    if (lower->displaceable() > 0) return victim_in(lower);
  }
  for (const std::uint64_t key : path_of(share)) {
    const Flow* const longest = own->longest_child();
    own = own->find_child(key);
    // The two must not merely swap places.
    const std::size_t own_length = own == nullptr ? 0 : own->waiters().size();
    if (longest != nullptr && longest->displaceable() >= std::max(Flow::many, own_length + 2)) {
      return victim_in(longest);
    }
    if (own == nullptr) break;
  }
  return nullptr;
}

Ticket* FairQueue::oldest_near(const Share& share) const {
  const Flow* flow = &root_of(share);
  for (const std::uint64_t key : path_of(share)) {
    const Flow* const child = flow->find_child(key);
    if (child == nullptr || child->waiters().size() < Flow::many) break;
    flow = child;
  }
  return flow->waiters().empty() ? nullptr : flow->waiters().front().ticket;
}

}  // namespace spillway::detail
