#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

#include "http/memory_budget.hpp"

namespace spillway::detail {

// Received bytes: added at the back, consumed from the front, and charged to a budget by capacity.
class Buffer {
 public:
  explicit Buffer(MemoryBudget& budget) : charge_(budget) {}

  [[nodiscard]] std::string_view view() const { return {bytes_.get() + begin_, size()}; }
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::size_t capacity() const { return bytes_ ? capacity_ : 0; }

  [[nodiscard]] std::size_t charged() const { return charge_.size(); }

  void consume(std::size_t count) { begin_ += count; }

  // These move the bytes, so not while the buffer is lent. False, and unchanged, if over the budget.
  [[nodiscard]] bool set_capacity(std::size_t wanted);
  [[nodiscard]] bool make_room(std::size_t count, std::size_t most_capacity);
  // There must be room.
  void append(std::string_view bytes);

  // Lends the free space to a read, until commit().
  [[nodiscard]] std::span<char> lend();
  // True if the read filled it.
  bool commit(std::size_t count) {
    end_ += count;
    lent_ = false;
    return end_ == capacity();
  }

  // Moves the first `count` bytes into an empty buffer: where it can, by handing over the memory itself.
  [[nodiscard]] bool move_to(Buffer& target, std::size_t count);

  // Frees the memory, and leaves the charge with the caller.
  Charge release_storage();

 private:
  struct Free {
    void operator()(char* memory) const noexcept { std::free(memory); }
  };

  void compact();

  std::unique_ptr<char, Free> bytes_;  // from realloc, which neither zeroes nor, when large, copies
  std::size_t capacity_ = 0;           // of bytes_, unless that is null
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  Charge charge_;
  bool lent_ = false;
};

}  // namespace spillway::detail
