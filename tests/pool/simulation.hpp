#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <spillway/pool_options.hpp>
#include <spillway/share.hpp>

// The real Ledger, Scheduler and admission rules, with simulated time, clients, CPUs and database.
namespace spillway::test {

// What a task does, in this order.
struct Work {
  Duration cpu{};
  Duration
      remote{};  // of a service that, like a CPU, divides itself among its callers, but cannot be measured
  Duration sleep{};
  Duration db{};             // holding a place
  bool is_stubborn = false;  // it ignores being told to stop
};

struct Call {
  Duration due{};
  Work work{};
  Share share{.key = 1};
  Duration patience = std::chrono::seconds(1);  // for each attempt
  bool closes = true;                           // when it gives up; otherwise the pool is never told
  unsigned retries = 0;                         // at once, after anything but a success
  Duration repeats_until{};                     // a closed loop: each outcome is followed by another call
};

struct CallOutcome {
  Call call;
  int status = 0;  // as in HTTP; 0 if the client gave up
  Duration latency{};
  bool overtook = false;  // it started while an older task was queued

  [[nodiscard]] bool is_served() const { return status == 200; }
};

struct World {
  PoolOptions pool{};  // over a server's defaults
  std::size_t cpus = 1;
  std::size_t db_places = 20;
};

// The outcomes are in the order of the calls, and those of repeats follow. All workers exist from the start.
std::vector<CallOutcome> simulate(const World& world, std::span<const Call> calls);

}  // namespace spillway::test
