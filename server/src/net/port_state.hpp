#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <string_view>

namespace spillway::detail {

// What the event loops of one port share. Any thread may use it, once the callbacks have been set.
struct PortState {  // NOLINT(clang-analyzer-optin.performance.Padding): the counter has its own cache line
  // Calls on_failure. If there is no memory even for that, the failure goes unreported.
  void report_failure(std::string_view where, const std::exception_ptr& error) const noexcept try {
    on_failure(where, error);
  } catch (...) {  // NOLINT(bugprone-empty-catch): as said above
  }

  // An exception was caught in the part that `where` names.
  std::function<void(std::string_view where, const std::exception_ptr& error)> on_failure;
  // A client waits to be accepted, and no connection can be closed for it.
  std::function<void()> on_full;

  std::atomic<bool> draining = false;  // each connection ends after the requests that it has begun to send
  std::atomic<bool> crowded = false;   // a client waits to be accepted, so the next reply closes
  alignas(64) std::atomic<std::size_t> connections = 0;
};

}  // namespace spillway::detail
