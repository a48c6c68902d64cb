#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <spillway/server_options.hpp>
#include <spillway/share.hpp>

#include "http/message.hpp"
#include "net/ip_address.hpp"

namespace spillway::detail {

// Says who a request is from, believing its headers only as far as a trusted proxy vouches for them.
class Clients {
 public:
  // Throws std::invalid_argument, naming the option, if the options make no sense.
  explicit Clients(const ServerOptions& options);

  // The rightmost address in X-Forwarded-For that is not a trusted proxy's, if the peer is one; else the
  // peer.
  [[nodiscard]] IpAddress address_of(const IpAddress& peer, const Message& message) const;
  // "http" or "https", as the client spoke it.
  [[nodiscard]] std::string_view scheme_of(const IpAddress& peer, const Message& message) const;
  // With the key and the subkey set.
  [[nodiscard]] Share share_of(const IpAddress& peer, const Message& message) const {
    return trusted_.empty() && naming_header_.empty() ? Share{.key = peer.client_key()}
                                                      : share_by_headers(peer, message);
  }

 private:
  [[nodiscard]] bool is_trusted(const IpAddress& address) const;
  [[nodiscard]] Share share_by_headers(const IpAddress& peer, const Message& message) const;

  std::vector<IpRange> trusted_;
  std::string naming_header_;
  bool has_tls_;
};

}  // namespace spillway::detail
