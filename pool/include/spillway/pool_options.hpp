#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include <spillway/clock.hpp>
#include <spillway/enum_names.hpp>

namespace spillway {

inline constexpr std::size_t unbounded = std::numeric_limits<std::size_t>::max();

// What becomes of a task when workers and queue are full.
enum class Policy : std::uint8_t {
  abort,           // it is rejected
  caller_runs,     // the thread that offered it runs it, and so offers no more meanwhile
  discard,         // it is dropped
  discard_oldest,  // it takes the place of the oldest in the queue; with none there, it is dropped
};

// Where a task goes when core is reached and no worker idles.
enum class Growth : std::uint8_t { queue_first, workers_first };

// Which waiter is next. `adaptive` is first in, first out until there is contention. It then shares the pool
// among groups and keys, and serves the newest first where waiters are being lost.
enum class Order : std::uint8_t { adaptive, fifo };

// How many tasks run at once: always up to max, or fewer of a group whose tasks slow each other until
// they are lost.
enum class Limit : std::uint8_t { fixed, automatic };

template <>
inline constexpr auto enum_names<Policy> =
    std::to_array<std::string_view>({"abort", "caller-runs", "discard", "discard-oldest"});
template <>
inline constexpr auto enum_names<Growth> = std::to_array<std::string_view>({"queue-first", "workers-first"});
template <>
inline constexpr auto enum_names<Order> = std::to_array<std::string_view>({"adaptive", "fifo"});
template <>
inline constexpr auto enum_names<Limit> = std::to_array<std::string_view>({"fixed", "auto"});

struct PoolSettings;

// What a user asks of a pool, at its start or as a change. PoolSettings has the meanings and the defaults.
struct PoolOptions {
  std::optional<std::size_t> core{};
  std::optional<std::size_t> max{};
  std::optional<std::size_t> queue{};
  std::optional<Policy> policy{};
  std::optional<Duration> keep_alive{};
  std::optional<bool> core_timeout{};
  std::optional<bool> prestart{};
  std::optional<Growth> growth{};
  std::optional<Order> order{};
  std::optional<Limit> limit{};
  std::optional<Duration> queue_timeout{};
  std::optional<Duration> request_timeout{};
  std::optional<Duration> stuck_after{};

  // These options, with what is set in `changes` laid over them.
  [[nodiscard]] PoolOptions with(const PoolOptions& changes) const;
  // Options that leave nothing unset.
  [[nodiscard]] static PoolOptions from(const PoolSettings& settings);

  bool operator==(const PoolOptions&) const = default;
};

// The settings in force. A timeout of zero is off.
struct PoolSettings {
  std::size_t core = 64;     // Workers started before anything queues. Follows max until it is set.
  std::size_t max = 64;      // Most workers. Left unset, it rises to a larger core.
  std::size_t queue = 1024;  // Capacity: 0 for direct hand-off, or `unbounded`.
  Policy policy = Policy::abort;
  Duration keep_alive = std::chrono::seconds(60);  // Idle time before a worker above core retires.
  bool core_timeout = false;                       // Core workers retire too.
  bool prestart = false;                           // Core workers start before their first task.
  Growth growth = Growth::queue_first;
  Order order = Order::adaptive;
  Limit limit = Limit::fixed;
  Duration queue_timeout{};    // Longest wait in the queue.
  Duration request_timeout{};  // Waiting and running together.
  Duration stuck_after{};      // A task that runs longer is reported.

  bool operator==(const PoolSettings&) const = default;
};

// Fills in what is unset. Throws std::invalid_argument, naming the option, if the result makes no sense.
PoolSettings resolve(const PoolOptions& options);

}  // namespace spillway
