#include "net/ip_address.hpp"

#include <arpa/inet.h>
#include <endian.h>
#include <fmt/compile.h>

#include <algorithm>
#include <bit>

#include <spillway/from_text.hpp>

namespace spillway::detail {

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  const std::string terminated(text);
  IpAddress address;
  if (inet_pton(AF_INET, terminated.c_str(), &address.v4.sin_addr) == 1) {
    address.any.sa_family = AF_INET;
  } else if (inet_pton(AF_INET6, terminated.c_str(), &address.v6.sin6_addr) == 1) {
    address.any.sa_family = AF_INET6;
  } else {
    return std::nullopt;
  }
  return address;
}

std::string IpAddress::to_string() const {
  if (any.sa_family == AF_INET) {  // inet_ntop would use sprintf, which the access log would feel
    const auto parts = std::bit_cast<std::array<unsigned char, 4>>(v4.sin_addr);
    return fmt::format(FMT_COMPILE("{}.{}.{}.{}"), parts[0], parts[1], parts[2], parts[3]);
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(AF_INET6, &v6.sin6_addr, text.data(), text.size());
  return text.data();
}

IpAddress::Bytes IpAddress::bytes() const {
  if (any.sa_family != AF_INET) return std::bit_cast<Bytes>(v6.sin6_addr);
  return std::bit_cast<Bytes>(std::array<std::uint32_t, 4>{0, 0, htonl(0xffff), v4.sin_addr.s_addr});
}

IpAddress IpAddress::unmapped() const {
  if (any.sa_family == AF_INET || !IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) return *this;
  IpAddress address;
  address.any.sa_family = AF_INET;
  address.v4.sin_addr.s_addr = std::bit_cast<std::array<std::uint32_t, 4>>(v6.sin6_addr).back();
  return address;
}

std::uint64_t IpAddress::client_key() const {
  // An IPv4 address gets a multicast prefix, which no client has.
  if (any.sa_family == AF_INET) return (std::uint64_t{UINT32_MAX} << 32U) | v4.sin_addr.s_addr;
  if (IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) return unmapped().client_key();
  const auto [network, host] = std::bit_cast<std::array<std::uint64_t, 2>>(v6.sin6_addr);
  return std::max<std::uint64_t>(be64toh(network), 1);
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  const std::string_view base = text.substr(0, text.find('/'));
  const std::optional<IpAddress> address = IpAddress::parse(base);
  if (!address) return std::nullopt;
  const std::size_t width = address->any.sa_family == AF_INET ? 32 : 128;
  const std::optional<std::size_t> bits =
      base == text ? width : FromText<std::size_t>::parse(text.substr(base.size() + 1));
  if (!bits || *bits > width) return std::nullopt;
  IpRange range;
  range.prefix_ = address->bytes();
  range.bits_ = 128 - width + *bits;
  return range;
}

bool IpRange::contains(const IpAddress& address) const {
  const IpAddress::Bytes bytes = address.bytes();
  const auto [own, other] = std::ranges::mismatch(prefix_, bytes);
  if (own == prefix_.end()) return true;
  const auto equal_bits =
      8 * (own - prefix_.begin()) + std::countl_zero(static_cast<std::uint8_t>(*own ^ *other));
  return static_cast<std::size_t>(equal_bits) >= bits_;
}

}  // namespace spillway::detail
