#pragma once

#include <algorithm>
#include <chrono>

#include <spillway/clock.hpp>

namespace spillway::detail {

// Decides when a loop that has answered everything stays awake for the next request. To sleep and be woken
// takes longer than a small request does, which a client that sends one after another pays each time. Traffic
// that comes at random would only burn CPU, so a vigil in vain is paid for by skipping many.
class Vigil {
 public:
  static constexpr std::chrono::microseconds longest{80};

  // False if this one is to be skipped, or one is under way.
  bool begin(Instant now) {
    if (until_ != never) return false;
    if (skips_left_ > 0) {
      --skips_left_;
      return false;
    }
    until_ = now + longest;
    return true;
  }

  // One that is under way has been of use, though not for a request, and has its whole time again.
  void renew(Instant now) {
    if (until_ == never) return;
    forgive();
    until_ = now + longest;
  }

  bool goes_on(Instant now, bool request_has_come) {
    if (request_has_come) {
      forgive();
    } else if (now >= until_) {
      skips_left_ = penalty_;
      penalty_ = std::min(2 * penalty_ + least_penalty, most_penalty);
    } else {
      return true;
    }
    until_ = never;
    return false;
  }

 private:
  static constexpr int least_penalty = 4;
  static constexpr int most_penalty = 256;
  static constexpr int forgiveness = 16;  // each success takes this fraction off the penalty

  void forgive() { penalty_ -= (penalty_ + forgiveness - 1) / forgiveness; }

  Instant until_ = never;
  int skips_left_ = 0;
  int penalty_ = 0;
};

}  // namespace spillway::detail
