#include "http/buffer.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

namespace spillway::detail {

void Buffer::compact() {
  if (begin_ == 0) return;
  if (!empty()) std::memmove(bytes_.get(), bytes_.get() + begin_, size());
  end_ -= std::exchange(begin_, 0);
}

bool Buffer::set_capacity(std::size_t wanted) {
  if (wanted == capacity()) return true;
  compact();
  if (!charge_.resize(wanted)) return false;
  if (empty()) bytes_.reset();  // shrinking in place would leave a large block's pages pinned by a small one
  char* const moved = static_cast<char*>(std::realloc(bytes_.get(), wanted));
  if (moved == nullptr) {
    charge_.force(capacity());
    return false;
  }
  std::ignore = bytes_.release();
  bytes_.reset(moved);
  capacity_ = wanted;
  return true;
}

bool Buffer::make_room(std::size_t count, std::size_t most_capacity) {
  const std::size_t needed = size() + count;
  const std::size_t ample = std::max(needed, std::min(2 * capacity(), most_capacity));
  return needed <= capacity() || set_capacity(ample) || set_capacity(needed);
}

void Buffer::append(std::string_view bytes) {
  std::ranges::copy(bytes, lend().begin());
  commit(bytes.size());
}

std::span<char> Buffer::lend() {
  compact();
  lent_ = true;
  return {bytes_.get() + end_, capacity() - end_};
}

bool Buffer::move_to(Buffer& target, std::size_t count) {
  if (!lent_ && count == size() && count > Charge::free_bytes) {
    std::swap(*this, target);
    return true;
  }
  if (!target.make_room(count, count)) return false;
  target.append(view().substr(0, count));
  consume(count);
  return true;
}

Charge Buffer::release_storage() {
  bytes_.reset();
  begin_ = end_ = 0;
  return std::move(charge_);
}

}  // namespace spillway::detail
