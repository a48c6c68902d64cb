#pragma once

#include <cstddef>
#include <utility>

#include "http/memory_budget.hpp"

namespace spillway::detail {

// While it lives, what the library allocates for the calling thread's handler is charged to a budget.
class HandlerMemory {
 public:
  explicit HandlerMemory(MemoryBudget& budget) : charge_(budget), outer_(std::exchange(innermost, this)) {}
  ~HandlerMemory() { innermost = outer_; }
  HandlerMemory(const HandlerMemory&) = delete;
  HandlerMemory& operator=(const HandlerMemory&) = delete;

  // Does nothing outside a handler. Only the largest allocation counts, since nothing tells when one is
  // freed.
  static void charge(std::size_t bytes) {
    if (innermost != nullptr && bytes > innermost->size()) innermost->charge_.force(bytes);
  }

  [[nodiscard]] std::size_t size() const { return charge_.size(); }

 private:
  static inline thread_local HandlerMemory* innermost = nullptr;

  Charge charge_;
  HandlerMemory* outer_;
};

}  // namespace spillway::detail
