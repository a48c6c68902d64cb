#include "workloads.hpp"

#include <cstdint>

#include <spillway/json.hpp>
#include <spillway/this_thread.hpp>

namespace spillway::demo {
namespace {

using Milliseconds = Between<0, 60'000>;

Duration duration_in(const Request& request, std::string_view name,
                     std::optional<Milliseconds> fallback = {}) {
  return std::chrono::milliseconds(request.query<Milliseconds>(name, fallback).value);
}

// What the handler watches: nothing, if it was asked to be stubborn.
std::stop_token stop_token_of(const Request& request) {
  return request.query<bool>("stubborn", false) ? std::stop_token() : request.stop_token();
}

Response report(const Request& request) {
  const auto milliseconds = [](Duration duration) {
    return static_cast<double>(duration / std::chrono::microseconds(1)) / 1000;
  };
  return json({{"thread", this_thread::name()},
               {"queued_ms", milliseconds(request.started_at() - request.queued_at())},
               {"ran_ms", milliseconds(Clock::now() - request.started_at())}});
}

}  // namespace

Response sleep(const Request& request) {
  this_thread::sleep_for(duration_in(request, "ms"), stop_token_of(request));
  return report(request);
}

Response compute(const Request& request) {
  constexpr int steps_between_looks = 10'000;  // some microseconds
  const Duration until = this_thread::cpu_time() + duration_in(request, "ms");
  const std::stop_token stop = stop_token_of(request);
  volatile std::uint64_t state = 1;
  while (this_thread::cpu_time() < until && !stop.stop_requested()) {
    for (int step = 0; step < steps_between_looks; ++step) state = state * 6364136223846793005U + 1;
  }
  return report(request);
}

Response query(Downstream& db, const Request& request) {
  const Duration hold = duration_in(request, "ms");
  const std::stop_token stop = stop_token_of(request);
  this_thread::sleep_for(duration_in(request, "work", 0), stop);
  {
    const Downstream::Place place = db.acquire(stop);
    this_thread::sleep_for(hold, stop);
  }
  return report(request);
}

Response tick(const Request& request) {
  const int count = request.query<Between<0, 1'000'000>>("n");
  const Duration pause = duration_in(request, "ms", 0);
  return event_stream([count, pause](Stream& stream) {
    for (int number = 1; number <= count; ++number) {
      if (number > 1) this_thread::sleep_for(pause, stream.stop_token());
      const std::string id = std::to_string(number);
      stream.send({.data = R"({"n":)" + id + "}", .id = id});
    }
  });
}

}  // namespace spillway::demo
