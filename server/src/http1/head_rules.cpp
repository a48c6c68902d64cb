#include "http1/head_rules.hpp"

#include <algorithm>
#include <boost/beast/http/rfc7230.hpp>
#include <tuple>
#include <utility>

#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway::detail {
namespace {

namespace http = boost::beast::http;

Method method_of(http::verb verb) {
  switch (verb) {
    case http::verb::get:
      return Method::get;
    case http::verb::head:
      return Method::head;
    case http::verb::post:
      return Method::post;
    case http::verb::put:
      return Method::put;
    case http::verb::patch:
      return Method::patch;
    case http::verb::delete_:
      return Method::del;
    case http::verb::options:
      return Method::options;
    default:
      return Method::other;
  }
}

bool is_valid_host(std::string_view host) { return host.empty() || parse_authority(host); }

}  // namespace

void HeadRules::begin(http::verb verb, int version) {
  message_.method = method_of(verb);
  message_.is_http_1_1 = version == 11;
  method_is_known_ = verb != http::verb::unknown && verb != http::verb::connect;
}

Fault HeadRules::add(http::field field, HeaderView header, bool ends_in_chunked) {
  message_.headers.push_back(header);
  if (field == http::field::host) {
    if (std::exchange(has_host_, true) || !is_valid_host(header.value)) {
      return Problem{400, "bad_host", "there must be one valid Host"};
    }
  } else if (field == http::field::content_length) {
    if (std::exchange(has_length_, true) || !std::ranges::all_of(header.value, is_digit)) {
      return Problem{400, "bad_framing", "there may be one Content-Length, of digits alone"};
    }
  } else if (field == http::field::transfer_encoding) {
    message_.is_chunked = equal_ignoring_case(header.value, "chunked");
    const int status = ends_in_chunked ? 501 : 400;  // then the framing at least is clear
    if (!message_.is_chunked) return Problem{status, "bad_framing", "the only Transfer-Encoding is chunked"};
  } else if (field == http::field::content_encoding) {
    message_.is_encoded |= !header.value.empty() && !equal_ignoring_case(header.value, "identity");
  } else if (field == http::field::connection) {
    for (const std::string_view option : http::token_list(header.value)) {
      says_close_ = says_close_ || equal_ignoring_case(option, "close");
      says_keep_alive_ = says_keep_alive_ || equal_ignoring_case(option, "keep-alive");
    }
  } else if (field == http::field::expect && message_.is_http_1_1) {
    message_.expects_continue = equal_ignoring_case(header.value, "100-continue");
    if (!message_.expects_continue) {
      return Problem{417, "expectation_failed", "the only expectation is 100-continue"};
    }
  }
  return std::nullopt;
}

Fault HeadRules::finish(std::string_view target) {
  if (message_.is_chunked && (has_length_ || !message_.is_http_1_1)) {
    return Problem{400, "bad_framing", "Transfer-Encoding needs HTTP/1.1, and no Content-Length beside it"};
  }
  if (!has_host_ && message_.is_http_1_1) return Problem{400, "bad_host", "the Host header is missing"};
  if (!method_is_known_) {
    return Problem{501, "method_not_implemented", "this server does not know the request's method"};
  }
  // Not Beast's keep_alive(), which also obeys Proxy-Connection.
  message_.keep_alive = !says_close_ && (message_.is_http_1_1 || says_keep_alive_);
  return split_target(target);
}

Fault HeadRules::split_target(std::string_view target) {
  if (target == "*" && message_.method == Method::options) {
    message_.path = target;
    return std::nullopt;
  }
  if (!target.starts_with('/')) {
    const auto [scheme, rest] = split_at(target, ':');
    const std::size_t end = std::min(rest.find_first_of("/?", 2), rest.size());
    const bool is_http = equal_ignoring_case(scheme, "http") || equal_ignoring_case(scheme, "https");
    if (!is_http || !rest.starts_with("//") || !parse_authority(rest.substr(2, end - 2))) {
      return Problem{400, "bad_target", "the target is neither a path nor an http URL"};
    }
    replace_host(rest.substr(2, end - 2));  // RFC 9112, 3.2.2
    target = rest.substr(end);
  }
  if (target.find('#') != std::string_view::npos) {
    return Problem{400, "bad_target", "the target has a fragment"};
  }
  std::tie(message_.path, message_.query) = split_at(target, '?');
  if (message_.path.empty()) message_.path = "/";
  return check_path();
}

// To resolve dot segments would let a request past the rules of a proxy that does not.
Fault HeadRules::check_path() {
  if (!is_word(message_.path, path_punctuation)) {
    std::optional<std::string> normal = normalise_path(message_.path);
    if (!normal) return Problem{400, "bad_target", "the path has a malformed percent-escape"};
    message_.path = message_.normal_path = *std::move(normal);
  }
  if (has_dot_segment(message_.path)) return Problem{400, "bad_target", "the path has a segment . or .."};
  return std::nullopt;
}

void HeadRules::replace_host(std::string_view host) {
  if (!has_host_) message_.headers.push_back({.name = "Host", .value = {}});
  for (HeaderView& header : message_.headers) {
    if (equal_ignoring_case(header.name, "Host")) header.value = host;
  }
}

}  // namespace spillway::detail
