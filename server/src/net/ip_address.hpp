#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spillway::detail {

// An IPv4 or IPv6 address, which becomes text only for those who ask.
struct IpAddress {
  using Bytes = std::array<std::uint8_t, 16>;

  union {
    sockaddr_in6 v6{};
    sockaddr_in v4;
    sockaddr any;
  };

  // Empty unless the text is an address and nothing else.
  [[nodiscard]] static std::optional<IpAddress> parse(std::string_view text);
  [[nodiscard]] std::string to_string() const;

  // An IPv4 address is mapped into IPv6, as a socket that listens on both reports it.
  [[nodiscard]] Bytes bytes() const;
  // The reverse: a mapped address becomes an IPv4 one.
  [[nodiscard]] IpAddress unmapped() const;
  // The same for all the addresses of one client: an IPv4 address, or an IPv6 /64. It is never 0.
  [[nodiscard]] std::uint64_t client_key() const;
};

// The addresses that begin with certain bits.
class IpRange {
 public:
  // An address, or a range such as "10.0.0.0/8"; empty for anything else.
  [[nodiscard]] static std::optional<IpRange> parse(std::string_view text);
  [[nodiscard]] bool contains(const IpAddress& address) const;

 private:
  IpAddress::Bytes prefix_{};
  std::size_t bits_ = 0;
};

}  // namespace spillway::detail
