#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include <spillway/group_stats.hpp>
#include <spillway/histogram.hpp>
#include <spillway/pool_options.hpp>

namespace spillway {

namespace detail {
class Lender;
}

struct DownstreamOptions {
  std::string name = "downstream";
  std::size_t capacity = 20;
  Duration timeout = std::chrono::seconds(2);  // Longest wait for a place; zero for no limit.
  Order order = Order::adaptive;
};

struct DownstreamChanges {
  std::optional<std::size_t> capacity{};
  std::optional<Duration> timeout{};
  std::optional<Order> order{};
};

struct DownstreamStats {
  std::size_t capacity = 0;
  Duration timeout{};
  Order order = Order::adaptive;
  std::size_t in_use = 0;
  std::size_t peak_in_use = 0;
  std::size_t waiters = 0;
  bool overloaded = false;    // several waiters were lost in the last few seconds
  bool newest_first = false;  // the adaptive order has turned, for some or all of the waiters
  std::uint64_t timeouts = 0;
  Histogram wait_time;  // of those that got a place
  Histogram hold_time;
};

// No place came free in time.
class DownstreamTimeout : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A wait was ended by its stop token.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("it was told to stop") {}
  using std::runtime_error::runtime_error;
};

// A semaphore in front of something that serves only so many at once, such as a database.
// Under contention it is shared out as a pool is, by the Share of the task that each waiter is running.
// Any thread may call it. It must outlive its places.
class Downstream {
  struct Claim;

 public:
  // The right to use the downstream, until it is destroyed. It may be moved to another thread.
  class [[nodiscard]] Place {
   public:
    Place(Place&& other) noexcept = default;
    Place& operator=(Place&& other) noexcept = default;
    ~Place() = default;

   private:
    friend class Downstream;

    struct Return {
      void operator()(Claim* claim) const noexcept;
    };

    explicit Place(std::unique_ptr<Claim> claim);

    std::unique_ptr<Claim, Return> claim_;
  };

  // Throws std::invalid_argument for a capacity of 0 or a negative timeout.
  explicit Downstream(DownstreamOptions options);
  ~Downstream();
  Downstream(const Downstream&) = delete;
  Downstream& operator=(const Downstream&) = delete;

  // Waits for a place. Throws DownstreamTimeout, or Stopped. In a task, pass the task's stop token: that is
  // how its deadline and its cancellation reach the wait.
  Place acquire(const std::stop_token& stop = {});
  // A place, if one is free now.
  std::optional<Place> try_acquire();

  // Applies all, or throws std::invalid_argument and applies nothing. Places above a lowered capacity stay
  // with their holders, and those who already wait keep their timeout.
  void reconfigure(const DownstreamChanges& changes);

  // For the downstream's owner, before any ConnectionPool is made for it. Each pool keeps what `make_guard`
  // returns, and releases it as the first step of its destruction.
  void guard_connection_pools(std::function<std::shared_ptr<void>()> make_guard) {
    make_guard_ = std::move(make_guard);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] DownstreamStats stats() const;
  // Of each group that has asked for a place, in the order of their numbers.
  [[nodiscard]] std::vector<GroupStats> group_stats() const;

 private:
  friend class detail::Lender;
  class Line;

  std::string name_;
  std::unique_ptr<Line> line_;
  std::function<std::shared_ptr<void>()> make_guard_;
};

}  // namespace spillway
