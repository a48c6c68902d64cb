#include "scheduling/flow.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace spillway::detail {
namespace {

// How far a child's usage is from the clock, in tickets of average cost.
constexpr double light_lead = 2;    // ahead, at most, for it to be light
constexpr double heavy_lead = 4;    // ahead, for the heavy child that has used least: that sets the clock
constexpr double longest_lead = 8;  // ahead, at most, for it to be modest or to go first with a fresh ticket
constexpr double longest_lag = 4;   // behind, before it goes first

constexpr std::size_t modest_shares = 4;
constexpr std::size_t crowd = 8;  // of children

bool may_be_displaced(const Flow::Waiter& waiter) { return waiter.ticket->share().key != 0; }

}  // namespace

void Flow::Listing::set(Ranking& ranking, const Rank& rank, const Flow& flow) {
  if (ranking_ == nullptr) {
    position_ = ranking.emplace(rank, &flow).first;
  } else {
    Ranking::node_type node = ranking_->extract(position_);
    node.key() = rank;
    position_ = ranking.insert(std::move(node)).position;
  }
  ranking_ = &ranking;
}

void Flow::Listing::clear() {
  if (ranking_ != nullptr) std::exchange(ranking_, nullptr)->erase(position_);
}

Flow& Flow::child(std::uint64_t key) {
  std::unique_ptr<Flow>& child = children_[key];
  if (!child) {
    child = std::make_unique<Flow>();
    child->parent_ = this;
    child->key_ = key;
    child->demand_.begin(throughput_);
  }
  if (child->is_idle()) {
    ++busy_children_;
    child->used_ = std::max(child->used_, clock_);  // time that it did not ask for is not saved up
  }
  return *child;
}

Flow* Flow::find_child(std::uint64_t key) const {
  const auto found = children_.find(key);
  return found == children_.end() ? nullptr : found->second.get();
}

void Flow::count_arrival() {
  ++throughput_.arrivals;
  if (parent_ != nullptr) demand_.note_arrival(parent_->throughput_, parent_->children_.size());
}

Flow::Position Flow::add_waiter(const Waiter& waiter) {
  if (may_be_displaced(waiter)) ++displaceable_;
  waiters_.push_back(waiter);
  if (parent_ != nullptr) waiters_.back().parents_starts = parent_->throughput_.starts;
  return std::prev(waiters_.end());
}

void Flow::remove_waiter(Position position) {
  if (may_be_displaced(*position)) --displaceable_;
  waiters_.erase(position);
  if (waiters_.empty()) has_lost_ = false;
}

void Flow::add_active() {
  ++active_;
  ++throughput_.starts;
  // Time that the light children did not ask for has gone to the heavy ones, and is not owed to anybody.
  if (parent_ != nullptr && by_turn_.is_in(parent_->heavy_)) {
    const double least_used = parent_->heavy_.begin()->second->used_;
    parent_->clock_ = std::max(parent_->clock_, least_used - heavy_lead * parent_->cost_.value());
  }
}

void Flow::remove_active(Duration used, bool succeeded) {
  const double seconds = in_seconds(used);
  --active_;
  cost_.add(seconds);
  if (succeeded) losses_.note_success();
  if (parent_ == nullptr) return;
  const double charge = is_modest() ? seconds / modest_shares : seconds;
  used_ = std::max(used_, parent_->clock_ - longest_lag * parent_->cost_.value()) + charge;
  parent_->clock_ += charge / static_cast<double>(parent_->children_.size());
}

void Flow::update() {
  if (parent_ == nullptr) return;
  if (displaceable_ == 0) {
    by_length_.clear();
  } else {
    by_length_.set(parent_->lengths_, {displaceable_, 0, ~waiters_.front().number}, *this);
  }
  if (waiters_.empty()) {
    by_turn_.clear();
    if (is_idle()) parent_->note_idle_child();
  } else if (is_light()) {
    by_turn_.set(parent_->light_, {0, 0, waiters_.back().number}, *this);
  } else {
    by_turn_.set(parent_->heavy_, {active_, used_, waiters_.front().number}, *this);
  }
}

// Idle children are remembered, so that one which is served promptly is not new each time. But they are never
// more than several times the busy ones, however many keys are invented.
void Flow::note_idle_child() {
  --busy_children_;
  if (busy_children_ > 0 && children_.size() <= crowd * (busy_children_ + 1)) return;
  std::erase_if(children_, [](const auto& child) { return child.second->is_idle(); });
}

bool Flow::is_modest() const {
  return parent_->busy_children_ >= crowd &&
         demand_.is_modest(parent_->throughput_, parent_->children_.size(), modest_shares);
}

bool Flow::is_light() const {
  const std::size_t share = parent_->active_ / parent_->busy_children_;
  if (is_modest()) return active_ < many + modest_shares * (share + 1) && !leads_by(longest_lead);
  return active_ < many + share && waiters_.size() < many && !has_lost_ && !leads_by(light_lead);
}

bool Flow::leads_by(double tickets) const {
  return used_ > parent_->clock_ + tickets * parent_->cost_.value();
}

bool Flow::is_overdue() const { return used_ < parent_->clock_ - longest_lag * parent_->cost_.value(); }

// Whether a whole round of tickets has started since its newest arrived.
bool Flow::is_passed_over() const {
  return parent_->throughput_.starts - waiters_.back().parents_starts > std::max(many, parent_->active_);
}

void Flow::note_loss(std::optional<std::uint64_t> key, Duration wait, const LossEvidence::Sign& sign) {
  if (!key || std::exchange(last_loser_, *key) != *key) losses_.note_loss(sign);
  lost_after_ = wait;
  has_lost_ = true;
}

bool Flow::newest_first(bool parent_does, Instant now) const {
  if (now < turned_until()) return true;
  if (!parent_does) return false;
  if (has_lost_ || waiters_.size() < many) return true;
  // A long line that has outlasted the others' patience, and lost nothing, has a patient owner.
  return now - waiters_.front().ticket->submitted_at() < parent_->lost_after_ * 3 / 2;
}

const Flow* Flow::next_child(bool newest_first, const Filter& accepts) const {
  const auto first_accepted = [&accepts](auto first, const auto& last) -> const Flow* {
    while (first != last && accepts && !accepts(first->second->key_)) ++first;
    return first == last ? nullptr : first->second;
  };
  const Flow* const light = newest_first ? first_accepted(light_.rbegin(), light_.rend())
                                         : first_accepted(light_.begin(), light_.end());
  const Flow* heavy = first_accepted(heavy_.begin(), heavy_.end());
  if (heavy == nullptr) return light;
  // One that is losing tickets is sure to bring a fresh one, and is best served then.
  if (newest_first && !accepts && (heavy->has_lost_ || !heavy->is_overdue())) heavy = &fresher_than(*heavy);
  if (light == nullptr || heavy->is_overdue()) return heavy;
  // If the light children alone are too many, one that has been passed over waits until it is overdue.
  const bool is_stale =
      newest_first && light->is_passed_over() && !light->is_overdue() && !light->is_modest();
  return is_stale && heavy->waiters_.back().number > light->waiters_.back().number ? heavy : light;
}

// The most deserving of the children that the newest few tickets belong to, if it is nearly as deserving.
const Flow& Flow::fresher_than(const Flow& best) const {
  const std::size_t count = std::min(std::clamp<std::size_t>(active_ / 2, 1, 2 * crowd), waiters_.size());
  const auto rank = [](const Waiter& waiter) {
    return std::pair(waiter.child->active_, waiter.child->used_);
  };
  const auto newest = waiters_.rbegin();
  const Flow& fresh =
      *std::ranges::min_element(newest, std::next(newest, static_cast<std::ptrdiff_t>(count)), {}, rank)
           ->child;
  return fresh.active_ <= best.active_ + 1 && !fresh.leads_by(longest_lead) ? fresh : best;
}

const Flow* Flow::longest_child() const { return lengths_.empty() ? nullptr : lengths_.rbegin()->second; }

}  // namespace spillway::detail
