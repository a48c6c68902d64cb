#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <spillway/batch.hpp>
#include <spillway/detail/mutex.hpp>

#include "access_log.hpp"
#include "connection.hpp"
#include "eviction.hpp"
#include "reclaimer.hpp"
#include "site.hpp"
#include "timeouts.hpp"
#include "traffic.hpp"

namespace spillway::detail {

// A set of connections, and their traffic with the pools. It has no socket, thread or clock: a Driver
// supplies those. Only the thread that drives it may call it, but where a comment says otherwise.
class Loop {
 public:
  class Driver {
   public:
    virtual ~Driver() = default;

    [[nodiscard]] virtual Instant read_clock() = 0;
    // Asks for a call of turn(), after the events that are ready now. From any thread.
    virtual void request_turn() = 0;
    // Asks for a call of on_alarm(), in place of any earlier request.
    virtual void set_alarm(Instant when) = 0;
    // Asks the present thread to leave the loop to another, run the exchange, and then have resume() called.
    virtual void run_on_this_thread(Ref<Exchange> exchange) = 0;
    // If the exchange runs that way, asks for resume() now: it has begun a stream, which may last for ever.
    virtual void leave_thread_to(const Exchange& exchange) = 0;
    // Whether more threads can be left to streams.
    [[nodiscard]] virtual bool can_spare_a_thread() const = 0;
  };

  Loop(Site& site, Driver& driver);

  // For the driver. adopt() follows expect_connection().
  void adopt(std::unique_ptr<Transport> transport, const IpAddress& peer);
  // In place of an adopt() that threw, or was not reached.
  void forget_expected_connection();
  void turn();
  void on_alarm();
  // Calls `accept` before it turns to the connections that waited, any of which may pause the loop again.
  void resume(const std::function<void()>& accept);
  // False if no connection can give way to a new one.
  bool evict_one();
  void drain();
  void expire_drain();
  void close_all();
  [[nodiscard]] bool awaits_a_pool() const {
    return timeouts_.any(Wait::handler) || timeouts_.any(Wait::next_reply);
  }

  // From any thread.
  void expect_connection() { ++size_; }  // which is already counted in Site::connections
  void tell(Exchange& exchange, const News& news) noexcept;
  [[nodiscard]] Site& site() const { return site_; }
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }
  [[nodiscard]] std::size_t size() const { return size_.load(std::memory_order_relaxed); }
  // While a request runs on its thread, the loop starts no other. That is the back-pressure of caller-runs.
  [[nodiscard]] bool is_paused() const { return paused_.load(std::memory_order_relaxed); }

  // For its connections.
  [[nodiscard]] Instant now() const { return now_; }
  Instant refresh_now() { return now_ = driver_.read_clock(); }
  [[nodiscard]] bool is_draining() const { return draining_; }
  void restart_clock(Connection& connection, Wait wait) {
    reclaimer_.notice(wait, now_);
    alarm_by(std::min(timeouts_.restart(connection, wait, now_), reclaimer_.due()));
  }
  void identify(Exchange& exchange);
  void offer(Exchange& exchange);
  void hold(Connection& connection) { held_.emplace_back(connection); }
  void record(Exchange& exchange);
  void forget(Connection& connection);
  // Somewhere to read bytes that nobody will look at.
  [[nodiscard]] std::span<char> scrap();

 private:
  struct Letter {
    Ref<Exchange> exchange;
    News news;
  };

  void alarm_by(Instant when) {
    if (when < alarm_) driver_.set_alarm(alarm_ = when);
  }
  void ask_for_turn();
  void deliver_letters();
  void for_each_connection(void (Connection::*event)());

  Site& site_;
  Driver& driver_;
  Instant now_;
  Instant alarm_ = never;
  Timeouts timeouts_;  // which also lists every open connection
  std::atomic<std::size_t> size_ = 0;
  std::atomic<bool> paused_ = false;
  bool draining_ = false;
  std::deque<Ref<Connection>> held_;
  Eviction eviction_;
  Reclaimer reclaimer_;

  Batch batch_;
  bool owes_flush_ = false;
  std::vector<Letter> letters_in_hand_;
  Traffic traffic_;
  std::optional<AccessLog> access_log_;
  std::vector<char> scrap_;

  alignas(64) Mutex mailbox_mutex_;
  std::vector<Letter> mailbox_ SPILLWAY_GUARDED_BY(mailbox_mutex_);
  bool turn_is_coming_ SPILLWAY_GUARDED_BY(mailbox_mutex_) = false;
};

}  // namespace spillway::detail
