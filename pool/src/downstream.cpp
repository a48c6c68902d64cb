#include <spillway/downstream.hpp>

#include <algorithm>
#include <thread>
#include <utility>

#include <spillway/detail/event.hpp>
#include <spillway/detail/mutex.hpp>

#include "current_task.hpp"
#include "scheduling/scheduler.hpp"

namespace spillway {

using detail::Lock;

// One request for a place, from the asking until the place is given back.
struct Downstream::Claim : detail::Ticket {
  Claim(Line& of, std::stop_token token) : line(of), stop(std::move(token)) {
    if (const Ticket* task = detail::CurrentTask::ticket()) set_share(task->share());
  }

  [[nodiscard]] bool is_granted() const { return started_at() != Instant{}; }

  // The task's pool is told, so that in an overload it keeps further tasks in its own queue.
  void wait_until(Instant deadline) {
    const std::stop_callback on_stop(stop, [this] { woken.set(); });
    Ticket* const task = detail::CurrentTask::ticket();
    if (task != nullptr) task->set_blocked(true);
    woken.wait_until(deadline);
    if (task != nullptr) task->set_blocked(false);
  }

  Line& line;
  std::stop_token stop;
  std::thread::id thread = std::this_thread::get_id();
  detail::Event woken;
};

// The places and those who wait for them. A freed place goes straight to a waiter, so nobody can jump the
// line.
class Downstream::Line {
 public:
  Line() { scheduler_.start_keeping_time(Clock::now()); }

  void change(const DownstreamChanges& changes) {
    if (changes.capacity == 0U) throw std::invalid_argument("capacity must be at least 1");
    if (changes.timeout && *changes.timeout < Duration::zero()) {
      throw std::invalid_argument("timeout must not be negative");
    }
    const Lock lock(mutex_);
    stats_.capacity = changes.capacity.value_or(stats_.capacity);
    stats_.timeout = changes.timeout.value_or(stats_.timeout);
    stats_.order = changes.order.value_or(stats_.order);
    scheduler_.configure({.capacity = stats_.capacity, .order = stats_.order});
    serve(Clock::now());
  }

  bool try_take(Claim& claim) {
    const Lock lock(mutex_);
    return grant_if_free(claim);
  }

  // Returns with a place granted, or throws.
  void take(Claim& claim, const std::string& name) {
    Instant deadline;
    {
      const Lock lock(mutex_);
      if (grant_if_free(claim)) return;
      scheduler_.enqueue(claim);
      deadline = expiry(claim.submitted_at(), stats_.timeout);
    }
    claim.wait_until(deadline);
    const Lock lock(mutex_);
    if (claim.is_granted()) return;
    const bool was_stopped = claim.stop.stop_requested();
    scheduler_.note_loss(claim, was_stopped ? Loss::abandoned : Loss::expired, Clock::now());
    scheduler_.remove(claim);
    if (was_stopped) throw Stopped("told to stop while waiting for a place in " + name);
    ++stats_.timeouts;
    throw DownstreamTimeout(explain_timeout(claim, deadline, name));
  }

  void give_back(Claim& claim) {
    using Ending = detail::Scheduler::Ending;
    const Lock lock(mutex_);
    const Instant now = Clock::now();
    const bool was_stopped = claim.stop.stop_requested();
    stats_.hold_time.record(now - claim.started_at());
    if (was_stopped) scheduler_.note_loss(claim, Loss::abandoned, now);
    scheduler_.release(claim, was_stopped ? Ending::lost : Ending::served, now);
    holders_.remove(claim);
    serve(now);
  }

  DownstreamStats stats() const {
    const Lock lock(mutex_);
    const Instant now = Clock::now();
    DownstreamStats stats = stats_;
    stats.in_use = holders_.size();
    stats.waiters = scheduler_.queue().size();
    stats.overloaded = scheduler_.is_overloaded(now);
    stats.newest_first = scheduler_.is_newest_first(now);
    return stats;
  }

  std::vector<GroupStats> group_stats() const {
    const Lock lock(mutex_);
    return scheduler_.group_stats(Clock::now());
  }

 private:
  bool grant_if_free(Claim& claim) SPILLWAY_REQUIRES(mutex_) {
    const Instant now = Clock::now();
    claim.set_submitted_at(now);
    scheduler_.arrive(claim, now);
    if (holders_.size() >= stats_.capacity || !scheduler_.may_start(claim, now)) return false;
    grant(claim, false, now);
    return true;
  }

  void grant(Claim& claim, bool was_queued, Instant now) SPILLWAY_REQUIRES(mutex_) {
    scheduler_.activate(claim, was_queued, now);
    holders_.push_back(claim);
    claim.set_started_at(now);
    stats_.peak_in_use = std::max(stats_.peak_in_use, holders_.size());
    stats_.wait_time.record(now - claim.submitted_at());
  }

  void serve(Instant now) SPILLWAY_REQUIRES(mutex_) {
    while (!scheduler_.queue().empty() && holders_.size() < stats_.capacity) {
      auto* const claim = static_cast<Claim*>(scheduler_.next(now).ticket);
      if (claim == nullptr) return;
      grant(*claim, true, now);
      claim->woken.set();
    }
  }

  std::string explain_timeout(const Claim& claim, Instant deadline, const std::string& name) const
      SPILLWAY_REQUIRES(mutex_) {
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(deadline - claim.submitted_at());
    std::string message =
        "no place in " + name + " came free within " + std::to_string(timeout.count()) + "ms: ";
    message +=
        holders_.size() >= stats_.capacity
            ? "all " + std::to_string(stats_.capacity) + " are held"
            : std::to_string(holders_.size()) + " are held, and the rest are reserved for other routes";
    std::size_t own = 0;
    holders_.for_each(
        [&](detail::Ticket& held) { own += static_cast<Claim&>(held).thread == claim.thread ? 1 : 0; });
    if (own > 0) {
      message += ", and this thread already holds " + std::to_string(own) +
                 " of them; threads that ask for a second place can deadlock each other";
    }
    return message;
  }

  mutable detail::Mutex mutex_;
  detail::Tickets holders_ SPILLWAY_GUARDED_BY(mutex_);
  detail::Scheduler scheduler_ SPILLWAY_GUARDED_BY(mutex_){{&holders_}};
  DownstreamStats stats_ SPILLWAY_GUARDED_BY(mutex_);
};

Downstream::Downstream(DownstreamOptions options)
    : name_(std::move(options.name)), line_(std::make_unique<Line>()) {
  line_->change({.capacity = options.capacity, .timeout = options.timeout, .order = options.order});
}

Downstream::~Downstream() = default;

Downstream::Place Downstream::acquire(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Stopped("told to stop before asking for a place in " + name_);
  auto claim = std::make_unique<Claim>(*line_, stop);
  line_->take(*claim, name_);
  return Place(std::move(claim));
}

std::optional<Downstream::Place> Downstream::try_acquire() {
  auto claim = std::make_unique<Claim>(*line_, std::stop_token());
  if (!line_->try_take(*claim)) return std::nullopt;
  return Place(std::move(claim));
}

Downstream::Place::Place(std::unique_ptr<Claim> claim) : claim_(claim.release()) {}

void Downstream::Place::Return::operator()(Claim* claim) const noexcept {
  const std::unique_ptr<Claim> owned(claim);
  owned->line.give_back(*owned);
}

void Downstream::reconfigure(const DownstreamChanges& changes) { line_->change(changes); }

DownstreamStats Downstream::stats() const { return line_->stats(); }
std::vector<GroupStats> Downstream::group_stats() const { return line_->group_stats(); }

}  // namespace spillway
