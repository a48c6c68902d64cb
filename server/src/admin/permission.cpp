#include "admin/permission.hpp"

#include <arpa/inet.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "admin/server_control.hpp"
#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway::detail {
namespace {

bool bears_token(const Request& request, std::string_view token) {
  const auto [scheme, rest] = split_at(request.header("Authorization").value_or(""), ' ');
  const std::string_view given = trim(rest);
  return equal_ignoring_case(scheme, "Bearer") && given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

bool has_loopback_host(const Request& request) {
  const std::optional<Authority> authority = parse_authority(request.header("Host").value_or(""));
  if (!authority) return false;
  const std::string host(authority->host);
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) return host.starts_with("127.");
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) {
    return std::ranges::equal(v6.s6_addr, in6addr_loopback.s6_addr);
  }
  return equal_ignoring_case(host, "localhost");
}

}  // namespace

// With no token, the Host must be loopback too: a web page can point a name of its own at 127.0.0.1.
std::optional<Problem> why_not_permitted(const ServerControl& server, const Request& request) {
  if (const std::string& token = server.options().admin_token; !token.empty()) {
    if (bears_token(request, token)) return std::nullopt;
    return Problem{401, "unauthorized", "a change needs the admin token, as Authorization: Bearer TOKEN"};
  }
  if (server.is_admin_on_loopback() && has_loopback_host(request)) return std::nullopt;
  return Problem{403, "forbidden",
                 "without an admin-token, changes need a loopback admin address and a loopback Host"};
}

}  // namespace spillway::detail
