#pragma once

#include <cstdint>

#include <spillway/task.hpp>

#include "guarded_calls.hpp"

namespace spillway::detail {

// Something that was decided about a task under the pool's lock, and is told to it outside.
struct Notice {
  enum class Kind : std::uint8_t { none, settle, stop, stop_withheld, stuck };

  Kind kind = Kind::none;
  Verdict verdict{};
  TaskRef task{};
  Duration running_for{};

  explicit operator bool() const { return kind != Kind::none; }

  void deliver(const PoolSetup& setup) const noexcept {
    switch (kind) {
      case Kind::none:
        break;
      case Kind::settle:
        task->settle(verdict);
        break;
      case Kind::stop:
        task->on_stop(verdict.cause);
        task->meet_at_stop();
        break;
      case Kind::stop_withheld:
        task->on_stop_withheld(verdict.cause);
        break;
      case Kind::stuck:
        call_hook(setup, "on_stuck", setup.hooks.on_stuck, task->label(), running_for);
        break;
    }
  }
};

}  // namespace spillway::detail
