#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace spillway::detail {

// Bounds the bytes that all requests and replies hold together. Any thread may call it.
//
// What a client sends is charged only if it fits. What a handler has made is charged in any case, and may
// overdraw the budget. Small buffers have a further eighth to themselves, so that large ones cannot keep
// ordinary requests out.
class MemoryBudget {
 public:
  // Of those who wait for room: how much more they need, and how much they hold meanwhile.
  struct Waiting {
    std::size_t wanted = 0;
    std::size_t held = 0;
  };

  explicit MemoryBudget(std::size_t limit) : main_{limit}, small_{limit / 8} {}

  [[nodiscard]] std::size_t limit() const { return main_.limit; }
  [[nodiscard]] std::size_t used() const { return main_.used + small_.used; }
  [[nodiscard]] bool is_overdrawn() const { return main_.used > main_.limit; }
  // Whether memory must be freed, to end an overdraft or for those who wait.
  [[nodiscard]] bool is_short() const { return main_.used + wanted_ > main_.limit; }

  [[nodiscard]] Waiting waiting() const { return {wanted_, held_while_waiting_}; }
  // Replaces one caller's part of those sums.
  void change_waiting(const Waiting& from, const Waiting& to) {
    wanted_ += to.wanted - from.wanted;
    held_while_waiting_ += to.held - from.held;
  }

 private:
  friend class Charge;

  struct Account {
    std::size_t limit;
    std::atomic<std::size_t> used{0};

    bool take(std::size_t bytes) {
      std::size_t before = used;
      while (before <= limit && bytes <= limit - before) {
        if (used.compare_exchange_weak(before, before + bytes)) return true;
      }
      return false;
    }
  };

  Account main_;
  Account small_;
  std::atomic<std::size_t> wanted_{0};
  std::atomic<std::size_t> held_while_waiting_{0};
};

// One buffer's share of a budget, given back by the destructor.
class Charge {
 public:
  // A buffer this small is part of the fixed cost of a connection, so most requests touch no shared counter.
  static constexpr std::size_t free_bytes = 2048;
  static constexpr std::size_t most_small_bytes = 64UL << 10U;

  explicit Charge(MemoryBudget& budget) : budget_(&budget) {}
  Charge(Charge&& other) noexcept
      : budget_(other.budget_), account_(other.account_), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(account_, other.account_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() { release(); }

  [[nodiscard]] std::size_t size() const { return bytes_; }

  // False, and unchanged, if it does not fit.
  [[nodiscard]] bool resize(std::size_t bytes) {
    if (bytes > free_bytes) {
      return (bytes <= most_small_bytes && move_to(budget_->small_, bytes)) || move_to(budget_->main_, bytes);
    }
    release();
    return true;
  }

  // Overdraws the budget if it does not fit.
  void force(std::size_t bytes) {
    if (resize(bytes)) return;
    budget_->main_.used += bytes;
    release();
    account_ = &budget_->main_;
    bytes_ = bytes;
  }

  void release() {
    if (bytes_ > 0) account_->used -= std::exchange(bytes_, 0);
  }

 private:
  bool move_to(MemoryBudget::Account& account, std::size_t bytes) {
    const std::size_t kept = &account == account_ ? std::min(bytes, bytes_) : 0;
    if (bytes > kept && !account.take(bytes - kept)) return false;
    bytes_ -= kept;
    release();
    account_ = &account;
    bytes_ = bytes;
    return true;
  }

  MemoryBudget* budget_;
  MemoryBudget::Account* account_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace spillway::detail
