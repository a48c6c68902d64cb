#include "scheduling/goodput_limit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t fewest_samples = 16;
constexpr Duration shortest_window = 100ms;
constexpr std::size_t least_limit = 2;
constexpr int first_rest = 16;
constexpr int longest_rest = 128;

}  // namespace

void GoodputLimit::watch(const Sample& sample) {
  is_watching_ = true;
  if (window_.to_skip > 0) {
    --window_.to_skip;
    return;
  }
  if (window_.samples++ == 0) window_.began = sample.now;
  window_.lost += sample.lost ? 1 : 0;
  window_.held_back += sample.others_wait ? 1 : 0;
  window_.run_seconds += in_seconds(sample.ran);
  window_.active_sum += static_cast<double>(sample.active);
  const bool is_clear = window_.lost == window_.samples || window_.samples >= sample.active;
  if (window_.samples < fewest_samples || !is_clear || sample.now - window_.began < shortest_window) return;

  const std::size_t before = limit_;
  conclude_window();
  window_ = {.to_skip = limit_ == before ? 0 : sample.active, .began = {}};
}

void GoodputLimit::conclude_window() {
  switch (phase_) {
    case Phase::unlimited:
      if (4 * window_.lost < window_.samples) {
        *this = {};
      } else if (!is_resting() && 4 * window_.lost >= 3 * window_.samples &&
                 window_.mean_active() > 2 * least_limit) {
        before_ = window_;
        lower();
      }
      break;
    case Phase::lowering:
      if (window_.goodput() < 0.75 * before_.goodput() || (window_.is_losing() && limit_ == least_limit)) {
        settle_at(unbounded);
      } else if (window_.is_losing()) {
        lower();
      } else {
        last_rest_ = 0;
        settle_at(limit_);
        rest_ = 2;  // the losses may have ended for another reason
      }
      break;
    case Phase::raising:
      if (window_.goodput() < before_.goodput() * std::sqrt(window_.mean_active() / before_.mean_active())) {
        settle_at(limit_before_);
      } else {
        rest_ = last_rest_ = 0;
        hold();
      }
      break;
    case Phase::holding:
      if (window_.is_losing()) {
        before_ = window_;
        lower();
      } else {
        hold();
      }
  }
}

// To as many as would, at the present throughput, each end in half the time that they have.
void GoodputLimit::lower() {
  const double enough = window_.mean_active() * std::min(in_seconds(patience_) / window_.mean_run(), 1.0) / 2;
  limit_ = std::max(static_cast<std::size_t>(enough), least_limit);
  phase_ = Phase::lowering;
}

void GoodputLimit::hold() {
  const bool was_raised = std::exchange(phase_, Phase::holding) == Phase::raising;
  if (1.5 * window_.mean_active() < static_cast<double>(limit_)) {
    *this = {};  // the load has fallen, or the limit has outgrown it
  } else if (!is_resting() && 2 * window_.held_back > window_.samples) {
    before_ = window_;
    limit_before_ = std::exchange(limit_, was_raised ? 2 * limit_ : limit_ + limit_ / 2);
    phase_ = Phase::raising;
  }
}

void GoodputLimit::settle_at(std::size_t limit) {
  if (phase_ == Phase::lowering && limit != unbounded) before_ = window_;
  limit_ = limit;
  phase_ = limit == unbounded ? Phase::unlimited : Phase::holding;
  rest_ = last_rest_ = std::clamp(4 * last_rest_, first_rest, longest_rest);
}

// Counts off a window. Tasks that have become much quicker end the rest, since what was learnt is out of
// date.
bool GoodputLimit::is_resting() {
  if (rest_ > 0) rest_ = 2 * window_.mean_run() < before_.mean_run() ? 0 : rest_ - 1;
  return rest_ > 0;
}

}  // namespace spillway::detail
