#include "request/clients.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "http/text.hpp"

namespace spillway::detail {
namespace {

// Calls `visit` with each item of a header that is a list, from the last to the first, while it returns true.
template <class Visitor>
void for_each_item_backward(const Message& message, std::string_view name, Visitor visit) {
  for (const auto& header : std::views::reverse(message.headers)) {
    if (!equal_ignoring_case(header.name, name)) continue;
    for (std::string_view list = header.value; !list.empty();) {
      const std::size_t comma = list.rfind(',');
      const std::string_view item = trim(list.substr(comma + 1));
      if (!item.empty() && !visit(item)) return;
      list = list.substr(0, comma == std::string_view::npos ? 0 : comma);
    }
  }
}

// Some proxies add the port: "192.0.2.7:4711", or "[2001:db8::1]:4711".
std::string_view without_port(std::string_view hop) {
  if (hop.starts_with('[')) return split_at(hop.substr(1), ']').first;
  return std::ranges::count(hop, ':') == 1 ? split_at(hop, ':').first : hop;
}

}  // namespace

Clients::Clients(const ServerOptions& options)
    : naming_header_(options.client_header), has_tls_(!options.tls_cert.empty()) {
  if (!naming_header_.empty() && !is_token(naming_header_)) {
    throw std::invalid_argument("client-header must be the name of a header, such as X-Tenant");
  }
  for (const std::string& proxy : options.trusted_proxies) {
    const std::optional<IpRange> range = IpRange::parse(proxy);
    if (range) trusted_.push_back(*range);
    if (range || proxy == "unix") continue;
    throw std::invalid_argument("trusted-proxies has '" + proxy +
                                "', which is not an address, a range such as 10.0.0.0/8, or unix");
  }
}

bool Clients::is_trusted(const IpAddress& address) const {
  return std::ranges::any_of(trusted_, [&](const IpRange& range) { return range.contains(address); });
}

IpAddress Clients::address_of(const IpAddress& peer, const Message& message) const {
  if (!is_trusted(peer)) return peer.unmapped();
  IpAddress client = peer;
  for_each_item_backward(message, "X-Forwarded-For", [&](std::string_view hop) {
    // Whatever is left of an entry that cannot be read may be the client's own invention.
    const std::optional<IpAddress> address = IpAddress::parse(without_port(hop));
    if (address) client = *address;
    return address && is_trusted(*address);
  });
  return client.unmapped();
}

std::string_view Clients::scheme_of(const IpAddress& peer, const Message& message) const {
  bool is_secure = has_tls_;
  if (is_trusted(peer)) {
    for_each_item_backward(message, "X-Forwarded-Proto", [&](std::string_view scheme) {
      is_secure = equal_ignoring_case(scheme, "https") || (is_secure && !equal_ignoring_case(scheme, "http"));
      return false;
    });
  }
  return is_secure ? "https" : "http";
}

Share Clients::share_by_headers(const IpAddress& peer, const Message& message) const {
  // The last value counts, since a proxy that appends its own leaves the client's in front.
  std::string_view name;
  for (const HeaderView& header : message.headers) {
    if (equal_ignoring_case(header.name, naming_header_)) name = header.value;
  }
  if (!name.empty() && is_trusted(peer)) return {.key = key_of(name)};
  return {.key = address_of(peer, message).client_key(),
          .subkey = name.empty() ? 0 : static_cast<std::uint32_t>(key_of(name))};
}

}  // namespace spillway::detail
