#pragma once

#include <cmath>

#include <spillway/clock.hpp>

#include "scheduling/loss_evidence.hpp"
#include "scheduling/moving_average.hpp"

namespace spillway::detail {

// Learns how long a group's owners wait and how long its tasks take, to tell when it is too late to start
// one.
class Patience {
 public:
  void note_served(Duration waited, Duration ran) {
    if (!run_time_.empty()) deviation_.add(std::abs(in_seconds(ran) - run_time_.value()));
    run_time_.add(in_seconds(ran));
    // Some owners are more patient than those that were lost, and there is no telling which.
    if (waited + ran > lost_at_ + margin()) late_starts_ = {};
  }

  // A task that had waited was lost while it ran, at that age.
  void note_late_start(Duration age, Instant now) {
    if (now > last_late_start_ + 10 * lost_at_) late_starts_ = {};
    last_late_start_ = now;
    lost_at_ = age;
    late_starts_.note_loss({.holds_until = now + 20 * age});
  }

  // In seconds, of tasks that were not lost.
  [[nodiscard]] const MovingAverage& run_time() const { return run_time_; }
  [[nodiscard]] Duration lost_at() const { return lost_at_; }

  // Whether even a quick task would end too late. One that has outlasted the others' patience is not judged.
  [[nodiscard]] bool is_too_late(Duration waited, Instant now) const {
    const double least_run = run_time_.value() - 2 * deviation_.value();
    return now < late_starts_.holds_until() && waited < lost_at_ && waited > lost_at_ / 10 &&
           in_seconds(lost_at_ - margin() - waited) < least_run;
  }

 private:
  [[nodiscard]] Duration margin() const { return lost_at_ / 50; }

  MovingAverage run_time_;
  MovingAverage deviation_;
  Duration lost_at_{};
  Instant last_late_start_;
  LossEvidence late_starts_;
};

}  // namespace spillway::detail
