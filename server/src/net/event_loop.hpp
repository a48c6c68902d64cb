#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <spillway/detail/mutex.hpp>

#include "net/callback.hpp"
#include "net/connection.hpp"
#include "net/eviction.hpp"
#include "net/ip_address.hpp"
#include "net/port_state.hpp"
#include "net/timeouts.hpp"
#include "net/timer.hpp"

namespace spillway::detail {

// A set of connections, their timeouts, and a mailbox for other threads. It has no socket, thread or clock:
// a Driver supplies those. Only the thread that drives it may call it, unless a comment says otherwise.
class EventLoop {
 public:
  class Driver {
   public:
    virtual ~Driver() = default;

    [[nodiscard]] virtual Instant read_clock() = 0;
    // Asks for a call of turn(), after the events that are ready now. Any thread may call it.
    virtual void request_turn() = 0;
    // Asks for a call of on_alarm(), in place of any earlier request.
    virtual void set_alarm(Instant when) = 0;
    // Has another thread drive the loop while the present one makes the call, and then calls resume().
    virtual void run_blocking(Callback call) = 0;
    // If a blocking call on that object is under way, calls resume() without waiting for its end.
    virtual void detach_blocking(const RefCounted& target) = 0;
    // Whether there are threads for more such detached calls.
    [[nodiscard]] virtual bool can_detach() const = 0;
  };

  using ConnectionFactory = std::function<Ref<Connection>(std::unique_ptr<Transport>, const IpAddress& peer)>;

  EventLoop(PortState& port, const ServerOptions& options, Driver& driver);

  // Both are set before the first connection comes. `action` is the first thing in each turn.
  void set_connection_factory(ConnectionFactory factory) { make_connection_ = std::move(factory); }
  void set_turn_action(std::function<void()> action) { turn_action_ = std::move(action); }

  // For the driver. adopt() follows expect_connection().
  void adopt(std::unique_ptr<Transport> transport, const IpAddress& peer);
  // In place of an adopt() that threw, or was not reached.
  void forget_expected_connection();
  // Makes the calls that have been posted.
  void turn();
  void on_alarm();
  // Calls `accept` before it turns to the connections that waited, any of which may pause the loop again.
  void resume(const std::function<void()>& accept);
  // Closes a connection to make room for a new one. False if none can be closed.
  bool evict_one();
  void drain();
  void expire_drain();
  void close_all();

  // Any thread may call these.
  void expect_connection() { ++size_; }  // which is already counted in PortState::connections
  void post(Callback call) noexcept;
  void request_turn();
  [[nodiscard]] PortState& port() const { return port_; }
  [[nodiscard]] std::size_t size() const { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_paused() const { return paused_.load(std::memory_order_relaxed); }

  // The time of the present event.
  [[nodiscard]] Instant now() const { return now_; }
  Instant refresh_now() { return now_ = driver_.read_clock(); }
  [[nodiscard]] bool is_draining() const { return draining_; }
  [[nodiscard]] const Timeouts& timeouts() const { return timeouts_; }

  // Makes a blocking call on the present thread, after the present event. The loop is paused until it
  // returns: replies and timeouts go on, but no request is started. That is the back-pressure of caller-runs.
  void pause_for(Callback call);
  // Ends the pause early, if it is for a call on that object. The call keeps its thread.
  void detach_blocking(const RefCounted& target) { driver_.detach_blocking(target); }
  [[nodiscard]] bool can_detach() const { return driver_.can_detach(); }

  // For its connections.
  void restart_timeout(Timeouts::Entry& entry, Wait wait) { alarm_by(timeouts_.restart(entry, wait, now_)); }
  // From a posted call or a timer: has the connection advance after the run of calls that concern it, so that
  // all which they add goes out in one write.
  void advance_later(Connection& connection);
  // Has on_resume() called at the end of the pause.
  void hold(Connection& connection);
  void forget(Connection& connection);
  // Space to read bytes into that nobody will look at.
  [[nodiscard]] std::span<char> discard_buffer();

 private:
  friend Timer;

  void alarm_by(Instant when) {
    if (when < alarm_) driver_.set_alarm(alarm_ = when);
  }
  [[nodiscard]] Timer* first_timer() const;
  void fire(Timer& timer);
  void advance_pending();
  void for_each_connection(void (Connection::*event)());

  PortState& port_;
  Driver& driver_;
  ConnectionFactory make_connection_;
  std::function<void()> turn_action_;

  Instant now_;
  Instant alarm_ = never;
  Timeouts timeouts_;  // which also lists every open connection
  IntrusiveList<Timer> timers_;
  std::atomic<std::size_t> size_ = 0;
  std::atomic<bool> paused_ = false;
  bool draining_ = false;
  std::deque<Ref<Connection>> held_;
  Ref<Connection> pending_;  // from advance_later()
  Eviction eviction_;
  std::vector<char> discard_buffer_;
  std::vector<Callback> calls_of_this_turn_;

  alignas(64) Mutex mailbox_mutex_;
  std::vector<Callback> mailbox_ SPILLWAY_GUARDED_BY(mailbox_mutex_);
  bool turn_is_coming_ SPILLWAY_GUARDED_BY(mailbox_mutex_) = false;
};

}  // namespace spillway::detail
