#include "http/spare_blocks.hpp"

#include <cstdlib>
#include <new>
#include <utility>

namespace spillway::detail {

void BlockReturn::operator()(char* memory) const noexcept {
  if (size < SpareBlocks::smallest || !spares->keep(memory, size)) std::free(memory);
}

SpareBlocks::~SpareBlocks() {
  was_wanted_ = false;
  free_if_unwanted();
}

Block SpareBlocks::take(std::size_t size) {
  constexpr std::size_t most_excess = 8;  // or a client could hold much of the budget by sending little
  if (size < smallest) return nullptr;
  const std::scoped_lock lock(mutex_);
  const auto found = blocks_.lower_bound(size);
  if (found == blocks_.end() || found->first / most_excess > size) return nullptr;
  const auto taken = blocks_.extract(found);
  room_ += taken.key();
  was_wanted_ = true;
  return {taken.mapped(), {this, taken.key()}};
}

bool SpareBlocks::keep(char* memory, std::size_t size) noexcept try {
  const std::scoped_lock lock(mutex_);
  if (size > room_) return false;
  blocks_.emplace(size, memory);
  room_ -= size;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void SpareBlocks::free_if_unwanted() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(was_wanted_, false)) return;
  for (const auto& [size, memory] : std::exchange(blocks_, {})) {
    room_ += size;
    std::free(memory);
  }
}

}  // namespace spillway::detail
