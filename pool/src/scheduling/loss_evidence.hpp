#pragma once

#include <algorithm>

#include <spillway/clock.hpp>

namespace spillway::detail {

// Tells a run of losses from the odd one. It takes three, with fewer than fifty successes for each between
// them, or one that is conclusive.
class LossEvidence {
 public:
  struct Sign {
    Instant holds_until;  // if there are now enough
    bool is_conclusive = false;
  };

  void note_loss(const Sign& sign) {
    score_ = std::min(score_ + (sign.is_conclusive ? 3 * loss : loss), 4 * loss);
    if (score_ > 2 * loss) until_ = std::max(until_, sign.holds_until);
  }
  void note_success() { score_ = std::max(score_ - 1, 0); }

  [[nodiscard]] Instant holds_until() const { return until_; }

 private:
  static constexpr int loss = 50;

  int score_ = 0;
  Instant until_;
};

}  // namespace spillway::detail
