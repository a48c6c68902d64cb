#pragma once

#include <cstddef>
#include <cstdint>

#include <spillway/pool_options.hpp>

namespace spillway::detail {

// Bounds a group whose tasks slow each other past their deadlines through something that the pool cannot see,
// such as a lock or a remote service.
//
// There is no limit until most of the group's tasks are lost while they run. It is then lowered until they
// are not. But tasks that are simply too slow are lost as well, and a limit only harms those. So if goodput
// falls, or the limit reaches its floor in vain, it is lifted, with a longer rest each time before it is
// tried again. A limit that works is raised now and then, and stays so if the added workers earn their place.
class GoodputLimit {
 public:
  struct Sample {
    Instant now;
    Duration ran;
    std::size_t active;  // of the group, this task included
    bool lost;           // while it ran, and not because of its wait
    bool others_wait;
  };

  [[nodiscard]] std::size_t limit() const { return limit_; }

  // A task was lost after running for that long. Its sample follows when it ends, which may be much later.
  void note_loss(Duration ran) { patience_ = ran; }
  void record(const Sample& sample) {
    if (sample.lost || is_watching_) watch(sample);
  }

 private:
  struct Window {
    std::size_t to_skip = 0;  // tasks that began under the previous limit
    Instant began;
    std::size_t samples = 0;
    std::size_t lost = 0;
    std::size_t held_back = 0;
    double run_seconds = 0;
    double active_sum = 0;

    [[nodiscard]] double mean_active() const { return active_sum / static_cast<double>(samples); }
    [[nodiscard]] double mean_run() const { return run_seconds / static_cast<double>(samples); }
    [[nodiscard]] bool is_losing() const { return 2 * lost > samples; }
    // By Little's law, which tasks that end in waves do not upset.
    [[nodiscard]] double goodput() const {
      return mean_active() * static_cast<double>(samples - lost) / run_seconds;
    }
  };

  enum class Phase : std::uint8_t { unlimited, lowering, holding, raising };

  [[gnu::noinline]] void watch(const Sample& sample);
  void conclude_window();
  void lower();
  void hold();
  void settle_at(std::size_t limit);
  [[nodiscard]] bool is_resting();

  std::size_t limit_ = unbounded;
  bool is_watching_ = false;
  Phase phase_ = Phase::unlimited;
  Duration patience_{};
  Window window_;
  std::size_t limit_before_ = 0;
  Window before_;  // the last before the lowering or raising began
  int rest_ = 0;   // windows until the next attempt
  int last_rest_ = 0;
};

}  // namespace spillway::detail
