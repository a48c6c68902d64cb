#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "pool/dice.hpp"
#include "pool/simulation.hpp"

// Loads for a simulation, and the figures of its outcomes.
namespace spillway::test {

// Random arrivals of one kind of call. Each gets one of `clients` keys, from the call's own upward.
struct Stream {
  double per_second = 0;
  Call call{};
  std::size_t clients = 1;
  Duration from{};
  Duration until = std::chrono::seconds(25);
  double (*spread)(Dice&) = nullptr;  // scales the work
};

// Connections that each ask again as soon as they have an outcome, as wrk's do.
inline std::vector<Call> closed_loop(std::size_t connections, Call call) {
  call.patience = std::chrono::minutes(1);
  call.repeats_until = std::chrono::seconds(25);
  return std::vector(connections, call);
}

class Outcomes {
 public:
  Outcomes(const World& world, const std::vector<Stream>& streams, std::vector<Call> calls = {}) {
    Dice dice(1);
    const auto scaled = [](Duration time, double factor) {
      return std::chrono::round<Duration>(time * factor);
    };
    for (const Stream& stream : streams) {
      const auto gap = [&] {
        return scaled(std::chrono::seconds(1), dice.exponential() / stream.per_second);
      };
      for (Duration due = stream.from + gap(); due < stream.until; due += gap()) {
        Call& call = calls.emplace_back(stream.call);
        call.due = due;
        call.share.key += dice.below(stream.clients);
        const double factor = stream.spread != nullptr ? stream.spread(dice) : 1;
        for (Duration* time : {&call.work.cpu, &call.work.remote, &call.work.sleep, &call.work.db}) {
          *time = scaled(*time, factor);
        }
      }
    }
    all_ = simulate(world, calls);
  }

  [[nodiscard]] Outcomes where(const std::function<bool(const CallOutcome&)>& keep) const {
    Outcomes kept;
    std::ranges::copy_if(all_, std::back_inserter(kept.all_), keep);
    return kept;
  }
  [[nodiscard]] Outcomes of_group(std::uint16_t group) const {
    return where([=](const CallOutcome& each) { return each.call.share.group == group; });
  }
  [[nodiscard]] Outcomes of_key(std::uint64_t key) const {
    return where([=](const CallOutcome& each) { return each.call.share.key == key; });
  }
  [[nodiscard]] Outcomes due_from(Duration time, Duration until = Duration::max()) const {
    return where([=](const CallOutcome& each) { return each.call.due >= time && each.call.due < until; });
  }

  [[nodiscard]] std::size_t count() const { return all_.size(); }
  [[nodiscard]] double served_share() const {
    return static_cast<double>(where(&CallOutcome::is_served).count()) / static_cast<double>(count());
  }
  // Calls a second that were served in that stretch.
  [[nodiscard]] double goodput(Duration from = std::chrono::seconds(5),
                               Duration until = std::chrono::seconds(25)) const {
    const auto served = std::ranges::count_if(all_, [=](const CallOutcome& each) {
      const Duration ended = each.call.due + each.latency;
      return each.is_served() && ended >= from && ended < until;
    });
    return static_cast<double>(served) / in_seconds(until - from);
  }
  // Of the calls that were served, in milliseconds.
  [[nodiscard]] double percentile_ms(std::size_t percent) const {
    std::vector<CallOutcome> served = where(&CallOutcome::is_served).all_;
    std::ranges::sort(served, {}, &CallOutcome::latency);
    return in_milliseconds(served.at((served.size() - 1) * percent / 100).latency);
  }

 private:
  Outcomes() = default;

  std::vector<CallOutcome> all_;
};

}  // namespace spillway::test
