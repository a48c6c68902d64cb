#pragma once

#include <cstddef>
#include <cstdint>

#include <spillway/histogram.hpp>
#include <spillway/outcome.hpp>
#include <spillway/pool_options.hpp>

namespace spillway {

// A pool at one instant. Always: submitted == tasks.total() + active + queued + on_callers.
struct PoolStats {
  std::size_t workers = 0;
  std::size_t active = 0;  // workers that run a task, or are reserved for one
  std::size_t queued = 0;
  std::size_t on_callers = 0;  // tasks that their callers run
  std::size_t stuck = 0;
  std::size_t concurrency_limit = 0;  // max; or `active`, while Limit::automatic keeps a task waiting
  std::size_t reserved = 0;           // workers that are kept from a group which holds many
  bool overloaded = false;            // several tasks were lost in the last few seconds
  bool newest_first = false;          // the adaptive order has turned, for some or all of the queue

  std::size_t peak_workers = 0;
  std::size_t peak_active = 0;
  std::size_t peak_queued = 0;

  std::uint64_t submitted = 0;
  Tally<Outcome> tasks;
  Tally<Policy> rejections;           // each time that a full pool called its policy
  std::uint64_t refused_threads = 0;  // each time that the system would not start one

  // Of the tasks that started. Empty unless PoolSetup::timings is set.
  Histogram queue_wait;
  Histogram run_time;

  PoolSettings settings;
};

}  // namespace spillway
