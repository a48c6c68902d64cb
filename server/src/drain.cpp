#include "drain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

constexpr int second_request = 2;
constexpr int third_request = 3;
constexpr Duration time_to_obey = 1s;  // for a handler that has been told to stop
constexpr Duration time_to_reply = 200ms;
constexpr Duration time_between_looks = 2ms;

}  // namespace

void drain(Site& site, Port& port, Pools& pools, StopRequests& stop_requests) {
  // While a connection is open, its request may yet need a pool.
  const auto is_done = [&] {
    if (site.port.connections > 0) return false;
    pools.shutdown();
    return pools.are_terminated();
  };
  const auto wait_until_done = [&](Instant deadline, int request_that_interrupts) {
    while (!is_done()) {
      const Instant now = Clock::now();
      const Instant next_look = std::min(deadline, now + time_between_looks);
      if (now >= deadline || stop_requests.wait_for(request_that_interrupts, next_look)) return false;
    }
    return true;
  };

  site.log.write(LogLevel::info, "stopping: no longer ready, and finishing what was accepted");
  site.port.draining = true;
  stop_requests.wait_for(second_request, after(Clock::now(), site.options.drain_delay));
  port.drain();
  if (wait_until_done(expiry(Clock::now(), site.options.drain_timeout), second_request)) return;

  site.log.write(LogLevel::warn,
                 "the drain is cut short: refusing what waits, and telling what runs to stop");
  pools.shutdown_now();
  port.expire_drain();
  wait_until_done(std::max(Clock::now() + time_to_obey, site.outcomes_due.load() + time_to_reply),
                  third_request);
  port.close();
}

void stop_other_handlers(Pools& pools) {
  pools.shutdown_now();
  const auto others_run = [&pools] {
    const std::map<std::string, int> running = pools.running_by_route();
    return running.size() > 1 || (!running.empty() && running.begin()->second > 1);
  };
  const Instant deadline = Clock::now() + time_to_obey;
  do {
    std::this_thread::sleep_for(time_between_looks);
  } while (others_run() && Clock::now() < deadline);
}

bool report_end_of_drain(const Pools& pools, Log& log) {
  const std::map<std::string, int> unstoppable = pools.running_by_route();
  for (const auto& [route, count] : unstoppable) {
    log.write_last_words(fmt::format("{} would not stop: {} still running", route, count));
  }
  if (unstoppable.empty()) log.write(LogLevel::info, "stopped");
  return unstoppable.empty();
}

}  // namespace spillway::detail
