#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <spillway/request.hpp>

#include "http/buffer.hpp"
#include "http/text.hpp"

namespace spillway::detail {

// A request as it was received. The views point into `head`, so it stays where it is.
struct Message {
  explicit Message(MemoryBudget& budget) : head_charge(budget), body(budget) {}
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  std::string head;
  Charge head_charge;

  Method method = Method::other;
  bool is_http_1_1 = true;
  bool keep_alive = false;
  bool expects_continue = false;
  bool is_chunked = false;
  bool is_encoded = false;  // it has a Content-Encoding
  std::uint64_t content_length = 0;
  std::string_view path;    // normalised; "*" for OPTIONS *
  std::string normal_path;  // holds it, if it was sent in another spelling
  std::string_view query;
  std::vector<HeaderView> headers;

  Buffer body;

  [[nodiscard]] bool has_body() const { return is_chunked || content_length > 0; }
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const {
    for (const HeaderView& candidate : headers) {
      if (equal_ignoring_case(candidate.name, name)) return candidate.value;
    }
    return std::nullopt;
  }
};

}  // namespace spillway::detail
