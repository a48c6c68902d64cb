#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spillway::detail {

// How many tickets a flow has been offered and has started, in all.
struct Throughput {
  std::uint64_t arrivals = 0;
  std::uint64_t starts = 0;
};

// What a flow has lately asked for, beside what all its parent's children have asked for and got.
class Demand {
 public:
  void begin(const Throughput& parent) { since_ = parent; }

  void note_arrival(const Throughput& parent, std::size_t siblings) {
    constexpr std::uint64_t memory = 1000;  // in arrivals of an average child
    ++arrivals_;
    if (parent.arrivals - since_.arrivals < memory * siblings) return;
    arrivals_ /= 2;
    since_.arrivals += (parent.arrivals - since_.arrivals) / 2;
    since_.starts += (parent.starts - since_.starts) / 2;
  }

  // Whether it asks for clearly less than the average child does, and for no more than so many equal shares.
  [[nodiscard]] bool is_modest(const Throughput& parent, std::size_t siblings, double shares) const {
    const auto own = static_cast<double>(arrivals_);
    const double average =
        static_cast<double>(parent.arrivals - since_.arrivals) / static_cast<double>(siblings);
    const double share = static_cast<double>(parent.starts - since_.starts) / static_cast<double>(siblings);
    // The second term is more than chance would make of equal children.
    return own <= average - std::max(0.2 * average, 2 * std::sqrt(average)) && own <= shares * share;
  }

 private:
  std::uint64_t arrivals_ = 0;
  Throughput since_;
};

}  // namespace spillway::detail
