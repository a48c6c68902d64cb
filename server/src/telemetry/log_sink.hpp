#pragma once

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>

#include <atomic>
#include <string>

#include <spillway/clock.hpp>

namespace spillway::detail {

// Standard error, whose reader may have stopped reading. spdlog's own sink would then wait for ever, holding
// the lock of `stderr`, and the process could not end. One thread writes; any may call give_up_at().
class StandardErrorSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  StandardErrorSink(std::string pattern, std::string line_end);

  // From then on, what cannot be written at once is dropped.
  void give_up_at(Instant limit) { limit_ = limit; }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override;
  void flush_() override {}

  [[nodiscard]] bool wait_for_room() const;

  bool is_file_ = false;  // and so has no reader to wait for
  std::atomic<Instant> limit_ = never;
};

}  // namespace spillway::detail
