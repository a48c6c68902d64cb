#include "net/event_loop.hpp"

#include <algorithm>
#include <utility>

namespace spillway::detail {
namespace {

Ref<Connection> connection_of(Timeouts::Entry& entry) { return Ref(static_cast<Connection&>(entry)); }

}  // namespace

void Timer::set(Instant when) {
  cancel();
  if (when == never) return;
  due_ = when;
  loop_.timers_.push_back(*this);
  loop_.alarm_by(when);
}

void Timer::cancel() noexcept {
  if (std::exchange(due_, never) != never) loop_.timers_.remove(*this);
}

EventLoop::EventLoop(PortState& port, const ServerOptions& options, Driver& driver)
    : port_(port), driver_(driver), timeouts_(options) {}

void EventLoop::adopt(std::unique_ptr<Transport> transport, const IpAddress& peer) {
  refresh_now();
  const Ref connection = make_connection_(std::move(transport), peer);
  timeouts_.add(*connection);
  connection->guard(&Connection::open);
}

void EventLoop::forget(Connection& connection) {
  timeouts_.remove(connection);
  forget_expected_connection();
}

void EventLoop::forget_expected_connection() {
  --size_;
  --port_.connections;
}

void EventLoop::post(Callback call) noexcept {
  bool is_first = false;
  {
    const Lock lock(mailbox_mutex_);
    mailbox_.push_back(std::move(call));
    is_first = !std::exchange(turn_is_coming_, true);
  }
  if (is_first) driver_.request_turn();
}

void EventLoop::request_turn() {
  bool is_first = false;
  {
    const Lock lock(mailbox_mutex_);
    is_first = !std::exchange(turn_is_coming_, true);
  }
  if (is_first) driver_.request_turn();
}

// The turn's action comes first, so that what another thread posts at once in answer to it is handled in the
// same turn, while its connection is still in the cache.
void EventLoop::turn() {
  turn_action_();
  {
    const Lock lock(mailbox_mutex_);
    calls_of_this_turn_.swap(mailbox_);
    turn_is_coming_ = false;
  }
  refresh_now();
  for (Callback& call : calls_of_this_turn_) std::exchange(call, {})();
  advance_pending();
  calls_of_this_turn_.clear();
}

void EventLoop::advance_later(Connection& connection) {
  if (pending_.get() == &connection) return;
  advance_pending();
  pending_ = Ref(connection);
}

void EventLoop::advance_pending() {
  if (const Ref connection = std::move(pending_)) connection->guard(&Connection::advance);
}

void EventLoop::on_alarm() {
  alarm_ = never;
  turn();  // so that no timeout fires for a reply that is already in the mailbox
  while (Timeouts::Entry* entry = timeouts_.overdue(now_)) {
    connection_of(*entry)->guard(&Connection::on_timeout);
  }
  Timer* timer = first_timer();
  for (; timer != nullptr && timer->due() <= now_; timer = first_timer()) fire(*timer);
  alarm_by(std::min(timeouts_.next_due(), timer != nullptr ? timer->due() : never));
}

Timer* EventLoop::first_timer() const {
  Timer* first = nullptr;
  timers_.for_each([&first](Timer& timer) {
    if (first == nullptr || timer.due() < first->due()) first = &timer;
  });
  return first;
}

void EventLoop::fire(Timer& timer) {
  timer.cancel();
  try {
    timer.action_();
  } catch (...) {
    port_.report_failure("a timer", std::current_exception());
  }
  advance_pending();
}

void EventLoop::pause_for(Callback call) {
  paused_ = true;
  timeouts_.pause(now_);
  driver_.run_blocking(std::move(call));
}

void EventLoop::hold(Connection& connection) { held_.emplace_back(connection); }

void EventLoop::resume(const std::function<void()>& accept) {
  paused_ = false;
  timeouts_.resume(refresh_now());
  accept();
  while (!held_.empty() && !is_paused()) {
    const Ref connection = std::move(held_.front());
    held_.pop_front();
    connection->guard(&Connection::on_resume);
  }
  alarm_by(timeouts_.next_due());
}

bool EventLoop::evict_one() {
  const Ref<Connection> connection = eviction_.next(timeouts_, refresh_now());
  if (connection) connection->guard(&Connection::evict);
  return static_cast<bool>(connection);
}

void EventLoop::drain() {
  draining_ = true;
  timeouts_.drain(refresh_now());
  for_each_connection(&Connection::on_drain);
  alarm_by(timeouts_.next_due());
}

void EventLoop::expire_drain() { for_each_connection(&Connection::on_drain_expired); }

void EventLoop::close_all() {
  for_each_connection(&Connection::close);
  held_.clear();
  eviction_.clear();
  turn();
}

void EventLoop::for_each_connection(void (Connection::*event)()) {
  refresh_now();
  std::vector<Ref<Connection>> connections;  // since an event may move one to another list
  timeouts_.for_each([&connections](Timeouts::Entry& entry) { connections.push_back(connection_of(entry)); });
  for (const Ref<Connection>& connection : connections) connection->guard(event);
}

std::span<char> EventLoop::discard_buffer() {
  constexpr std::size_t size = 64UL << 10U;
  discard_buffer_.resize(size);
  return discard_buffer_;
}

}  // namespace spillway::detail
