#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

// The load that every pool is given. Driver.java gives the same to the JDK's.
namespace bench {

using Clock = std::chrono::steady_clock;

// Counts the tasks that have run. Each thread has a cache line of its own, so counting favours no pool.
class RunCount {
 public:
  void add_one() {
    static thread_local Cell* own = nullptr;
    if (own == nullptr) [[unlikely]] {
      own = &new_cell();
    }
    own->count.store(own->count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  std::uint64_t total() {
    const std::lock_guard lock(mutex_);
    std::uint64_t sum = 0;
    for (const Cell& cell : cells_) sum += cell.count.load(std::memory_order_acquire);
    return sum;
  }

  // Throws unless the total comes to exactly this.
  void await(std::uint64_t expected) {
    const auto deadline = Clock::now() + std::chrono::seconds(10);
    while (total() < expected && Clock::now() < deadline) std::this_thread::yield();
    if (const std::uint64_t ran = total(); ran != expected) {
      throw std::runtime_error(std::to_string(ran) + " tasks ran, of " + std::to_string(expected));
    }
  }

 private:
  struct alignas(128) Cell {
    std::atomic<std::uint64_t> count{0};
  };

  Cell& new_cell() {
    const std::lock_guard lock(mutex_);
    return cells_.emplace_back();
  }

  std::mutex mutex_;
  std::deque<Cell> cells_;
};

// One for the process, because oneTBB's threads outlive its pools.
inline RunCount run_count;

// Bounds a producer's backlog, the same way whether or not the pool can. The producer sends bursts, and
// sleeps while too many are open. The last task of a burst closes it.
class Window {
 public:
  static constexpr std::size_t most_open = 4;

  void open_burst() { take_place_below(most_open); }
  void await_all_closed() { take_place_below(1); }

  void close_burst() {
    const std::lock_guard lock(mutex_);
    --open_;
    closed_.notify_one();
  }

 private:
  void take_place_below(std::size_t bound) {
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [&] { return open_ < bound; });
    ++open_;
  }

  std::mutex mutex_;
  std::condition_variable closed_;
  std::size_t open_ = 0;
};

struct Load {
  std::size_t workers = 0;
  std::size_t producers = 0;
  std::size_t backlog = 0;  // of all producers together
  std::chrono::nanoseconds task_length{};
};

inline void work_for(std::chrono::nanoseconds length) {
  if (length.count() > 0) {
    const auto end = Clock::now() + length;
    while (Clock::now() < end) {
    }
  }
  run_count.add_one();
}

// Says how many tasks it sent.
template <class Pool>
std::uint64_t produce(Pool& pool, const Load& load, Clock::time_point end) {
  const std::size_t burst = load.backlog / load.producers / Window::most_open;
  const auto length = load.task_length;
  Window window;
  std::uint64_t sent = 0;
  do {
    window.open_burst();
    for (std::size_t task = 1; task < burst; ++task) pool.execute([length] { work_for(length); });
    pool.execute([length, &window] {
      work_for(length);
      window.close_burst();
    });
    sent += burst;
  } while (Clock::now() < end);
  window.await_all_closed();
  return sent;
}

// From before the first is sent until the last has run.
template <class Pool>
double tasks_per_second(Pool& pool, const Load& load, Clock::duration length) {
  const std::uint64_t before = run_count.total();
  const auto start = Clock::now();
  std::atomic<std::uint64_t> sent = 0;
  {
    std::vector<std::jthread> producers(load.producers);
    for (std::jthread& producer : producers) {
      producer = std::jthread([&] { sent += produce(pool, load, start + length); });
    }
  }
  run_count.await(before + sent);
  return static_cast<double>(sent) / std::chrono::duration<double>(Clock::now() - start).count();
}

// The mean time of `echo`, which must return its argument by way of a task.
template <class Echo>
double microseconds_per_trip(Echo echo, Clock::duration length) {
  constexpr int trips_between_looks_at_the_clock = 64;
  const auto start = Clock::now();
  std::uint64_t trips = 0;
  do {
    for (int trip = 0; trip < trips_between_looks_at_the_clock; ++trip) {
      ++trips;
      if (echo(trips) != trips) throw std::runtime_error("a round trip brought back the wrong value");
    }
  } while (Clock::now() < start + length);
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / static_cast<double>(trips);
}

}  // namespace bench
