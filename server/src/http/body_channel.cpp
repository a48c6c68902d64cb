#include "http/body_channel.hpp"

#include <utility>

#include <spillway/downstream.hpp>

namespace spillway::detail {

void BodyChannel::put(std::string_view bytes) {
  while (!bytes.empty()) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, stop_, [this] { return bytes_.size() < capacity; });
    if (stop_.stop_requested()) throw Stopped("the stream was told to stop");
    const bool was_empty = bytes_.empty();
    const std::string_view piece = bytes.substr(0, capacity - bytes_.size());
    bytes_ += piece;
    bytes.remove_prefix(piece.size());
    is_in_mid_write_ = !bytes.empty();
    lock.unlock();
    if (was_empty) announce_();
  }
}

std::string BodyChannel::take() {
  std::unique_lock lock(mutex_);
  std::string taken = std::exchange(bytes_, {});
  lock.unlock();
  if (taken.size() == capacity) has_room_.notify_one();
  return taken;
}

bool BodyChannel::is_in_mid_write() {
  const std::scoped_lock lock(mutex_);
  return is_in_mid_write_;
}

}  // namespace spillway::detail
