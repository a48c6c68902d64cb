#pragma once

#include <cstdint>
#include <stdexcept>

#include <spillway/enum_names.hpp>

namespace spillway {

// Every task has exactly one outcome. For a task that started, the first match wins: `expired` or `cancelled`
// if it was told to stop, `failed` if it threw, `caller_ran`, `completed`.
enum class Outcome : std::uint8_t { completed, failed, caller_ran, rejected, discarded, expired, cancelled };

template <>
inline constexpr auto enum_names<Outcome> = std::to_array<std::string_view>(
    {"completed", "failed", "caller_ran", "rejected", "discarded", "expired", "cancelled"});

// Why a task was dropped, or told to stop.
enum class Cause : std::uint8_t {
  none,
  pool_full,
  timed_out,
  cancelled,  // its owner changed its mind
  abandoned,  // its owner ran out of patience, which is a sign of overload
  shut_down,
  displaced,  // it made room in a full queue for a task whose group or key had less
};

struct Verdict {
  Outcome outcome = Outcome::completed;
  Cause cause = Cause::none;
  bool started = false;
};

// What a future throws when its task did not start.
class NeverRan : public std::runtime_error {
 public:
  explicit NeverRan(const Verdict& verdict);

  [[nodiscard]] Outcome outcome() const noexcept { return verdict_.outcome; }
  [[nodiscard]] Cause cause() const noexcept { return verdict_.cause; }

 private:
  Verdict verdict_;
};

// The pool refused the task: it is full under Policy::abort, or it is shut down.
class Rejected : public NeverRan {
 public:
  explicit Rejected(Cause cause) : NeverRan({.outcome = Outcome::rejected, .cause = cause}) {}
};

}  // namespace spillway
