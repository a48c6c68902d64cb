#include "http/url.hpp"

#include <arpa/inet.h>

#include <boost/url/encode.hpp>
#include <boost/url/grammar/alnum_chars.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/pct_string_view.hpp>

#include <spillway/from_text.hpp>

#include "http/text.hpp"

namespace spillway::detail {

namespace urls = boost::urls;

std::optional<std::string> percent_decode(std::string_view text, Plus plus) {
  const auto encoded = urls::make_pct_string_view(text);
  if (!encoded) return std::nullopt;
  urls::encoding_opts options;
  options.space_as_plus = plus == Plus::is_space;
  return encoded->decode(options);
}

std::string percent_encode(std::string_view text, const char* punctuation) {
  if (text.empty() || is_word(text, punctuation)) return std::string(text);  // the table is slow to make
  static constexpr urls::grammar::lut_chars alphanumeric(urls::grammar::alnum_chars);
  return urls::encode(text, alphanumeric + urls::grammar::lut_chars(punctuation));
}

// Boost.URL cannot be told to spare '%'.
std::string as_url_text(std::string_view text, const char* punctuation) {
  std::string encoded;
  for (std::size_t escape = 0; (escape = text.find('%')) != std::string_view::npos;) {
    encoded += percent_encode(text.substr(0, escape), punctuation) + '%';
    text.remove_prefix(escape + 1);
  }
  return std::move(encoded) + percent_encode(text, punctuation);
}

// Not Boost.URL's, which in 1.81 refuses a name that begins like an address, such as 10.0.0.1.example.net.
std::optional<Authority> parse_authority(std::string_view text) {
  const bool is_ipv6 = text.starts_with('[');
  const std::size_t host_end = is_ipv6 ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  const auto [after_host, port] = split_at(text.substr(host_end), ':');
  if (host_end == 0 || !after_host.empty()) return std::nullopt;

  const Authority authority{.host = is_ipv6 ? text.substr(1, host_end - 2) : text.substr(0, host_end),
                            .port = parse_number<std::uint16_t>(port)};
  in6_addr address{};
  const bool is_host = is_ipv6 ? inet_pton(AF_INET6, std::string(authority.host).c_str(), &address) == 1
                               : is_word(authority.host, ".-_~%!$&'()*+;=");
  return is_host && (authority.port || port.empty()) ? std::optional(authority) : std::nullopt;
}

}  // namespace spillway::detail
