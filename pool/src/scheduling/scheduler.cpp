#include "scheduling/scheduler.hpp"

#include <algorithm>

#include "scheduling/cpu_limit.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration review_interval = 20ms;
constexpr Duration sample_interval = 10ms;

// No order of the queue would have saved a ticket with less patience than this.
constexpr Duration least_patience = 5ms;
// Groups share the capacity once a queue of several tickets is this slow.
constexpr Duration noticeable_wait = 20ms;
// Owners may have given up on a queue that is this slow, without our being told.
constexpr Duration long_wait = 100ms;
// A queue that times out after this long may lose only a few that way, and the rest unseen.
constexpr Duration hopeless_wait = 2s;

// Trouble is over after this long without a loss, or after so many tickets have been served without one.
constexpr Duration least_quiet = 3s;
constexpr std::size_t enough_served = 5000;

constexpr bool is_for_lack_of_room(Loss loss) { return loss == Loss::refused || loss == Loss::displaced; }

// Whether a ticket that has started waited for a noticeable part of its time.
bool has_waited(const Ticket& ticket, Instant now) {
  return ticket.started_at() - ticket.submitted_at() >= (now - ticket.started_at()) / 10;
}

// Enough to keep a short line at the downstream, so that it never idles. The rest wait in the pool's queue,
// where they hold no worker, and where a loss is a safe one.
std::size_t downstream_limit(const Group& group, std::size_t capacity) {
  if (group.blocked == 0)
    return group.downstream_limit >= capacity / 2 ? unbounded : 2 * group.downstream_limit;
  const std::size_t working = group.active - group.blocked;
  return working + working / 4 + 2;
}

}  // namespace

void Scheduler::configure(const Settings& settings) {
  settings_ = settings;
  reserve_ = settings.order == Order::adaptive ? reserve_of(settings.capacity) : 0;
  if (settings.limit == Limit::automatic) return;
  for (std::size_t number = 0; number < groups_.size(); ++number) groups_[number].goodput = {};
}

void Scheduler::start_keeping_time(Instant now) {
  is_timed_ = true;
  next_review_ = now;
  if (queue_.empty() && active_ == 0) return;
  groups_.note_arrival(0, now);
  groups_[0].waiting = queue_.size();
  while (groups_[0].active < active_) groups_[0].note_start(now);
}

void Scheduler::enqueue(Ticket& ticket) {
  queue_.push_back(ticket);
  if (!is_timed_) return;
  has_seen_a_key_ |= ticket.share().key != 0;
  ++groups_[ticket.share().group].waiting;
  if (fair_queue_) fair_queue_->add_waiting(ticket);
}

Scheduler::Next Scheduler::next(Instant now) {
  review_if_due(now);
  Ticket& oldest = queue_.front();
  if (state_ == State::calm && may_start(groups_[oldest.share().group], now) && !groups_compete(now)) {
    return {&oldest};
  }
  return next_when_contended(now);
}

bool Scheduler::groups_compete(Instant now) const {
  const Ticket& oldest = queue_.front();
  return groups_[oldest.share().group].waiting < queue_.size() && queue_.size() > Flow::many &&
         now - oldest.submitted_at() > noticeable_wait && settings_.order == Order::adaptive;
}

Scheduler::Next Scheduler::next_when_contended(Instant now) {
  if (state_ == State::calm) contend(now + least_quiet);
  const auto group_may_start = [this, now](std::uint64_t group) { return may_start(groups_[group], now); };
  Ticket* const ticket = fair_queue_->next(sharing(), group_may_start, now);
  if (ticket == nullptr || sharing() != FairQueue::Sharing::keys) return {ticket};
  return {ticket, groups_[ticket->share().group].patience.is_too_late(now - ticket->submitted_at(), now)};
}

FairQueue::Sharing Scheduler::sharing() const {
  if (settings_.order == Order::fifo || state_ == State::calm) return FairQueue::Sharing::none;
  if (state_ == State::overloaded) return FairQueue::Sharing::keys;
  return groups_.in_use().size() > 1 && queue_.size() > Flow::many ? FairQueue::Sharing::groups
                                                                   : FairQueue::Sharing::none;
}

bool Scheduler::is_within_limit(const Group& group, Instant now) const {
  if (group.active >= group.goodput.limit()) return false;
  return !is_limited() ||
         (group.active < group.downstream_limit && cpus_have_room(group, groups_, settings_.cpus, now));
}

void Scheduler::activate(Ticket& ticket, bool was_queued, Instant now) {
  if (was_queued) queue_.remove(ticket);
  ++active_;
  if (!is_timed_) return;
  Group& group = groups_[ticket.share().group];
  if (was_queued) --group.waiting;
  group.note_start(now);
  if (is_limited() && group.cpu.computes()) {
    pace(group, settings_.cpus, now);
    if (group.next_start > now) next_review_ = std::min(next_review_, group.next_start);
  }
  if (fair_queue_) fair_queue_->make_active(ticket);
}

void Scheduler::remove(Ticket& ticket) {
  queue_.remove(ticket);
  if (!is_timed_) return;
  --groups_[ticket.share().group].waiting;
  if (fair_queue_) fair_queue_->remove(ticket, {}, false);
}

void Scheduler::release(const Ticket& ticket, Ending ending, Instant now) {
  --active_;
  if (!is_timed_) return;
  Group& group = groups_[ticket.share().group];
  const bool has_run = ticket.started_at() != Instant{};
  const Duration ran = has_run ? now - ticket.started_at() : Duration::zero();
  if (has_run) {
    group.busy_seconds += in_seconds(ran);
    if (ending == Ending::served)
      group.patience.note_served(ticket.started_at() - ticket.submitted_at(), ran);
    // A ticket that was lost after a wait says nothing about the limit. Nor is there reason to think that a
    // limit would help a group that has never had a ticket served.
    const bool is_telling = ending == Ending::served || (ending == Ending::lost && !has_waited(ticket, now));
    if (settings_.limit == Limit::automatic && is_telling && !group.patience.run_time().empty()) {
      group.goodput.record({.now = now,
                            .ran = ran,
                            .active = group.active,
                            .lost = ending == Ending::lost,
                            .others_wait = group.waiting > 0});
    }
  }
  group.note_end(now);
  if (!fair_queue_) return;
  fair_queue_->remove(ticket, ran, ending == Ending::served);
  if (ending != Ending::served) return;
  losses_.note_success();
  ++served_since_trouble_;
}

Ticket* Scheduler::victim_for(const Ticket& newcomer, Instant now) {
  if (settings_.order == Order::fifo || queue_.empty() || !has_seen_a_key_) return nullptr;
  if (state_ == State::calm) contend(now + least_quiet);
  return fair_queue_->victim_for(newcomer.share());
}

Ticket* Scheduler::oldest_to_discard(const Ticket& newcomer) const {
  if (queue_.empty()) return nullptr;
  if (settings_.order == Order::fifo || state_ == State::calm) return &queue_.front();
  return fair_queue_->oldest_near(newcomer.share());
}

// The wait that a loss is evidence against; nothing if the pool is not to blame for it.
std::optional<Duration> Scheduler::harmful_wait(const Ticket& ticket, Loss loss, Instant now) const {
  if (is_for_lack_of_room(loss)) {
    // Tickets without a key are a program's own, which may well be filling the queue on purpose.
    if (ticket.share().key == 0) return std::nullopt;
    return queue_.size() < Flow::many ? Duration::zero() : now - queue_.front().submitted_at();
  }
  const Duration age = now - ticket.submitted_at();
  const Patience& patience = groups_[ticket.share().group].patience;
  if (ticket.started_at() == Instant{} && patience.is_too_late(age, now)) return patience.lost_at();
  if (age < least_patience || ticket.submitted_at() == Instant{}) return std::nullopt;
  if (ticket.started_at() == Instant{}) return age;
  const bool was_delayed = has_waited(ticket, now) || groups_[ticket.share().group].cpu.is_delayed();
  return was_delayed ? std::optional(age) : std::nullopt;
}

void Scheduler::note_loss(const Ticket& ticket, Loss loss, Instant now) {
  if (!is_timed_) return;
  Group& group = groups_[ticket.share().group];
  ++group.losses[loss];
  if (ticket.started_at() != Instant{} && has_waited(ticket, now)) {
    group.patience.note_late_start(now - ticket.submitted_at(), now);
  } else if (ticket.started_at() != Instant{}) {
    group.goodput.note_loss(now - ticket.started_at());
  }
  const std::optional<Duration> wait = harmful_wait(ticket, loss, now);
  if (!wait) return;

  if (ticket.started_at() == Instant{}) group.last_starved = now;
  const Instant quiet_by = now + std::max(least_quiet, 2 * *wait);
  if (now >= contended_until_) losses_ = {};
  contend(quiet_by);
  const bool is_conclusive =
      loss == Loss::expired && ticket.started_at() == Instant{} && *wait >= hopeless_wait;
  losses_.note_loss({quiet_by, is_conclusive});
  if (is_overloaded(now)) state_ = State::overloaded;
  if (loss == Loss::refused && queue_.empty()) return;  // there is no order to change
  if (loss == Loss::refused) fair_queue_->count_refusal(ticket.share());

  // The turn is short, so that patient owners at the bottom of the queue are served before they expire. While
  // the overload lasts, further losses extend it.
  const bool order_matters =
      is_for_lack_of_room(loss) ? *wait >= long_wait : in_seconds(*wait) >= group.patience.run_time().value();
  fair_queue_->note_loss(ticket.share(), *wait, {order_matters ? now + *wait / 2 : now, is_conclusive});
}

void Scheduler::contend(Instant until) {
  contended_until_ = std::max(contended_until_, until);
  served_since_trouble_ = 0;
  if (state_ != State::calm) return;
  state_ = State::contended;
  fair_queue_ = std::make_unique<FairQueue>();
  for_each_active([this](Ticket& ticket) { fair_queue_->make_active(ticket); });
  queue_.for_each([this](Ticket& ticket) { fair_queue_->add_waiting(ticket); });
}

void Scheduler::calm_down_if_quiet(Instant now) {
  if (now < contended_until_ && served_since_trouble_ < enough_served) return;
  losses_ = {};
  if (!queue_.empty()) return;
  state_ = State::calm;
  contended_until_ = {};
  fair_queue_.reset();
}

void Scheduler::review(Instant now) {
  next_review_ = now + review_interval;
  // A pool that is this busy may have stalled, and the reserve must then remember who used it before.
  if (active_ < settings_.capacity / 2) groups_.forget_unused_since(now - longest_disuse);
  if (!is_limited()) return;
  const double slowdown = cpu_slowdown(groups_, settings_.cpus);
  for (const std::uint16_t number : groups_.in_use()) {
    Group& group = groups_[number];
    group.stragglers = group.blocked = 0;
    if (group.next_start > now) next_review_ = std::min(next_review_, group.next_start);
  }
  for_each_active([&](const Ticket& ticket) {
    Group& group = groups_[ticket.share().group];
    if (is_straggler(ticket, group, slowdown, now)) ++group.stragglers;
    if (ticket.is_blocked()) ++group.blocked;
  });
  for (const std::uint16_t number : groups_.in_use()) {
    groups_[number].downstream_limit = downstream_limit(groups_[number], settings_.capacity);
  }
}

bool Scheduler::wants_cpu_times(const Ticket& ticket, Instant now) {
  if (settings_.limit == Limit::fixed) return false;
  Group& group = groups_[ticket.share().group];
  if (now < group.next_sample) return false;
  group.next_sample = now + sample_interval * static_cast<int>(groups_.in_use().size());
  return true;
}

bool Scheduler::is_limiting(Instant now) const {
  return std::ranges::any_of(groups_.in_use(), [&](std::uint16_t number) {
    return groups_[number].waiting > 0 && !is_within_limit(groups_[number], now);
  });
}

std::size_t Scheduler::reserved(Instant now) const {
  const bool holds_back = std::ranges::any_of(groups_.in_use(), [&](std::uint16_t number) {
    return groups_[number].active > 0 && is_held_by_reserve(groups_[number], now);
  });
  return holds_back ? settings_.capacity - std::min(active_, settings_.capacity) : 0;
}

std::vector<GroupStats> Scheduler::group_stats(Instant now) const {
  std::vector<GroupStats> all(groups_.size());
  for (std::size_t number = 0; number < all.size(); ++number) {
    const Group& group = groups_[number];
    all[number] = {.group = static_cast<std::uint16_t>(number),
                   .active = group.active,
                   .busy_seconds = group.busy_seconds,
                   .losses = group.losses};
  }
  for_each_active([&](const Ticket& ticket) {
    if (ticket.started_at() == Instant{}) return;
    all[ticket.share().group].busy_seconds += in_seconds(now - ticket.started_at());
  });
  std::erase_if(all, [this](const GroupStats& stats) { return !groups_[stats.group].has_been_used; });
  return all;
}

}  // namespace spillway::detail
