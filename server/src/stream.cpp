#include <spillway/stream.hpp>

#include <stdexcept>
#include <utility>

#include <spillway/downstream.hpp>

#include "stream_channel.hpp"

namespace spillway {

void detail::StreamChannel::put(std::string_view bytes) {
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

std::string detail::StreamChannel::take() {
  std::unique_lock lock(mutex_);
  std::string taken = std::exchange(bytes_, {});
  lock.unlock();
  if (taken.size() == capacity) has_room_.notify_one();
  return taken;
}

bool detail::StreamChannel::is_in_mid_write() {
  const std::scoped_lock lock(mutex_);
  return is_in_mid_write_;
}

void Stream::write(std::string_view bytes) { channel_.put(bytes); }

const std::stop_token& Stream::stop_token() const { return channel_.stop_token(); }

void Stream::send(const ServerSentEvent& event) {
  constexpr std::string_view line_breaks = "\r\n";
  std::string text;
  for (const auto& [field, value] : {std::pair{"event: ", event.name}, std::pair{"id: ", event.id}}) {
    if (value.find_first_of(line_breaks) != std::string_view::npos) {
      throw std::invalid_argument("an event's name and id cannot hold a line break");
    }
    if (!value.empty()) text.append(field).append(value).append("\n");
  }
  for (std::string_view rest = event.data;;) {
    const std::size_t end = rest.find_first_of(line_breaks);
    text.append("data: ").append(rest.substr(0, end)).append("\n");
    if (end == std::string_view::npos) break;
    rest.remove_prefix(end + (rest.substr(end).starts_with(line_breaks) ? 2 : 1));
  }
  write(text += '\n');
}

}  // namespace spillway
