// Spillway's executor as a server sets it up, with timings and deadlines. No peer keeps those, so it has no
// goal: it shows how many requests can pass through one pool's lock.
#include <chrono>
#include <cstddef>

#include <spillway/executor.hpp>

#include "driver.hpp"

namespace {

using namespace std::chrono_literals;

struct TimedPool : spillway::Executor {
  TimedPool(std::size_t workers, std::size_t backlog)
      : Executor({.max = workers,
                  .queue = backlog,
                  .queue_timeout = 5s,
                  .request_timeout = 30s,
                  .stuck_after = 60s},
                 {.timings = true}) {}
};

}  // namespace

int main() { return bench::drive<TimedPool>(); }
