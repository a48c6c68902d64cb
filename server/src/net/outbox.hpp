#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace spillway::detail {

// Bytes on their way to a client. It keeps no memory once they have gone.
class Outbox {
 public:
  // Up to this, copying a body behind its head is cheaper than a write in two parts.
  static constexpr std::size_t small = 2048;

  [[nodiscard]] std::size_t size() const { return filling_.size() + sending_.size() - sent_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

  // To append to.
  std::string& text() {
    constexpr std::size_t usual_reply = 384;
    if (filling_.text.empty()) filling_.text.reserve(usual_reply);
    return filling_.text;
  }

  // Sends the bytes from where they are. Nothing more may be added until they have gone.
  void add_body(std::string_view body) { filling_.body = body; }

  // What to write next, in two parts. They stay where they are until sent(), whatever is added meanwhile.
  std::array<std::string_view, 2> next() {
    if (sending_.size() == 0) sending_ = std::exchange(filling_, {});
    const std::size_t of_text = std::min(sent_, sending_.text.size());
    return {std::string_view(sending_.text).substr(of_text), sending_.body.substr(sent_ - of_text)};
  }

  void sent(std::size_t count) {
    sent_ += count;
    if (sent_ < sending_.size()) return;
    sent_ = 0;
    const Segment spent = std::exchange(sending_, {});  // assigning alone would keep the text's memory
  }

 private:
  struct Segment {
    std::string text;
    std::string_view body;

    [[nodiscard]] std::size_t size() const { return text.size() + body.size(); }
  };

  Segment filling_;
  Segment sending_;
  std::size_t sent_ = 0;
};

}  // namespace spillway::detail
