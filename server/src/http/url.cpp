#include "http/url.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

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

// Not Boost.URL's, which also resolves dot segments.
std::optional<std::string> normalise_path(std::string_view path) {
  std::string normal;
  for (std::size_t escape = 0; (escape = path.find('%')) != std::string_view::npos;) {
    const std::optional<std::string> byte = percent_decode(path.substr(escape, 3), Plus::is_itself);
    if (!byte) return std::nullopt;
    normal += percent_encode(path.substr(0, escape), path_punctuation);
    normal +=
        is_word(*byte, "-._~") ? *byte : fmt::format("%{:02X}", static_cast<unsigned char>(byte->front()));
    path.remove_prefix(escape + 3);
  }
  return std::move(normal) + percent_encode(path, path_punctuation);
}

bool has_dot_segment(std::string_view path) {
  while (!path.empty()) {
    const auto [segment, rest] = split_at(path, '/');
    const std::string_view name = split_at(segment, '\0').first;
    if (name == "." || name == "..") return true;
    path = rest;
  }
  return false;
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
