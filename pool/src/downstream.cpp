#include <spillway/downstream.hpp>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <spillway/detail/event.hpp>
#include <spillway/detail/mutex.hpp>

#include "adaptive_order.hpp"

namespace spillway {

using detail::Lock;

// The places and those who wait for them. A freed place goes straight to a waiter, so nobody can jump the
// line.
class Downstream::Line {
 public:
  struct Waiter : detail::ListNode {
    Instant asked_at = Clock::now();
    std::thread::id thread = std::this_thread::get_id();
    std::optional<Instant> granted_at;
    detail::Event woken;
  };

  void change(const DownstreamChanges& changes) {
    if (changes.capacity == 0U) throw std::invalid_argument("capacity must be at least 1");
    if (changes.timeout && *changes.timeout < Duration::zero()) {
      throw std::invalid_argument("timeout must not be negative");
    }
    const Lock lock(mutex_);
    stats_.capacity = changes.capacity.value_or(stats_.capacity);
    stats_.timeout = changes.timeout.value_or(stats_.timeout);
    stats_.order = changes.order.value_or(stats_.order);
    serve(Clock::now());
  }

  bool try_take(Waiter& waiter) {
    const Lock lock(mutex_);
    return grant_if_free(waiter, waiter.asked_at);
  }

  // Returns with a place granted, or throws.
  void take(Waiter& waiter, const std::stop_token& stop, const std::string& name) {
    Instant deadline;
    {
      const Lock lock(mutex_);
      if (grant_if_free(waiter, waiter.asked_at)) return;
      waiters_.push_back(waiter);
      deadline = expiry(waiter.asked_at, stats_.timeout);
    }
    {
      const std::stop_callback on_stop(stop, [&waiter] { waiter.woken.set(); });
      waiter.woken.wait_until(deadline);
    }
    const Lock lock(mutex_);
    if (waiter.granted_at) return;
    waiters_.remove(waiter);
    const Instant now = Clock::now();
    adaptive_.note_loss(now, now - waiter.asked_at);
    if (stop.stop_requested()) throw Stopped("told to stop while waiting for a place in " + name);
    ++stats_.timeouts;
    throw DownstreamTimeout(explain_timeout(waiter, deadline, name));
  }

  void give_back(const Place::Return& place) {
    const Lock lock(mutex_);
    const Instant now = Clock::now();
    const Duration held = now - place.granted_at;
    holders_.erase(holders_.find(place.holder));
    stats_.hold_time.record(held);
    if (place.stop.stop_requested()) adaptive_.note_loss(now, place.granted_at - place.asked_at, held);
    serve(now);
  }

  DownstreamStats stats() const {
    const Lock lock(mutex_);
    DownstreamStats stats = stats_;
    stats.in_use = holders_.size();
    stats.waiters = waiters_.size();
    stats.newest_first = adaptive_.newest_first(stats_.order, Clock::now());
    return stats;
  }

 private:
  bool grant_if_free(Waiter& waiter, Instant now) SPILLWAY_REQUIRES(mutex_) {
    if (holders_.size() >= stats_.capacity) return false;
    holders_.insert(waiter.thread);
    waiter.granted_at = now;
    stats_.peak_in_use = std::max(stats_.peak_in_use, holders_.size());
    stats_.wait_time.record(now - waiter.asked_at);
    return true;
  }

  void serve(Instant now) SPILLWAY_REQUIRES(mutex_) {
    while (!waiters_.empty()) {
      Waiter& waiter = adaptive_.next(waiters_, stats_.order, now);
      if (!grant_if_free(waiter, now)) return;
      waiters_.remove(waiter);
      waiter.woken.set();
    }
  }

  std::string explain_timeout(const Waiter& waiter, Instant deadline, const std::string& name) const
      SPILLWAY_REQUIRES(mutex_) {
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(deadline - waiter.asked_at);
    std::string message = "no place in " + name + " came free within " + std::to_string(timeout.count()) +
                          "ms: all " + std::to_string(stats_.capacity) + " are held";
    if (const std::size_t own = holders_.count(waiter.thread); own > 0) {
      message += ", and this thread already holds " + std::to_string(own) +
                 " of them; threads that ask for a second place can deadlock each other";
    }
    return message;
  }

  mutable detail::Mutex mutex_;
  detail::IntrusiveList<Waiter> waiters_ SPILLWAY_GUARDED_BY(mutex_);
  std::unordered_multiset<std::thread::id> holders_ SPILLWAY_GUARDED_BY(mutex_);
  detail::AdaptiveOrder adaptive_ SPILLWAY_GUARDED_BY(mutex_);
  DownstreamStats stats_ SPILLWAY_GUARDED_BY(mutex_);
};

Downstream::Downstream(DownstreamOptions options)
    : name_(std::move(options.name)), line_(std::make_unique<Line>()) {
  line_->change({.capacity = options.capacity, .timeout = options.timeout, .order = options.order});
}

Downstream::~Downstream() = default;

Downstream::Place Downstream::acquire(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Stopped("told to stop before asking for a place in " + name_);
  Line::Waiter waiter;
  line_->take(waiter, stop, name_);
  return {*this, {waiter.asked_at, *waiter.granted_at, waiter.thread, stop}};
}

std::optional<Downstream::Place> Downstream::try_acquire() {
  Line::Waiter waiter;
  if (!line_->try_take(waiter)) return std::nullopt;
  return Place(*this, {waiter.asked_at, waiter.asked_at, waiter.thread, {}});
}

void Downstream::Place::Return::operator()(Downstream* owner) const noexcept {
  owner->line_->give_back(*this);
}

void Downstream::reconfigure(const DownstreamChanges& changes) { line_->change(changes); }

DownstreamStats Downstream::stats() const { return line_->stats(); }

}  // namespace spillway
