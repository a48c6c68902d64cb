#include <spillway/stream.hpp>

#include <stdexcept>
#include <utility>

#include "http/body_channel.hpp"

namespace spillway {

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
