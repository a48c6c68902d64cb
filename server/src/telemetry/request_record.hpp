#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <spillway/clock.hpp>
#include <spillway/method.hpp>

#include "net/ip_address.hpp"

namespace spillway::detail {

// What the access log and the metrics learn of a request, once its reply has been sent or cut short.
struct RequestRecord {
  std::string_view id{};
  IpAddress peer{};
  std::optional<IpAddress> client{};  // set if proxies are trusted to name it
  Method method = Method::other;
  std::string_view path{};
  std::optional<std::size_t> route_index{};
  std::string_view route_pattern{};

  int status = 0;
  std::string_view reason{};
  std::uint64_t body_bytes_sent = 0;
  bool is_complete = true;

  Instant began_at{};    // with the request's first byte
  Instant queued_at{};   // this and the next are Instant{} if it did not get that far
  Instant started_at{};  // of the handler
  Instant replied_at{};  // when the reply's head was ready
  Instant made_at{};     // when its body was, which for a stream is the end
};

}  // namespace spillway::detail
