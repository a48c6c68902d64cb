#include "request/cors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway::detail {
namespace {

bool is_origin(std::string_view text) {
  const auto [scheme, rest] = split_at(text, ':');
  const bool has_wildcard = text.find('*') != std::string_view::npos;  // it would never match
  return is_token(scheme) && rest.starts_with("//") && parse_authority(rest.substr(2)) && !has_wildcard;
}

// The schemes are not compared, since behind a proxy ours may not be the client's.
bool is_origin_of_host(std::string_view origin, std::string_view host) {
  const auto [scheme, rest] = split_at(origin, ':');
  const std::optional<Authority> page =
      rest.starts_with("//") ? parse_authority(rest.substr(2)) : std::nullopt;
  const std::optional<Authority> own = parse_authority(host);
  const std::uint16_t usual_port = equal_ignoring_case(scheme, "https") ? 443 : 80;
  return page && own && equal_ignoring_case(page->host, own->host) &&
         page->port.value_or(usual_port) == own->port.value_or(usual_port);
}

std::string joined(const std::vector<std::string>& names) {
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

Cors::Cors(CorsOptions options) : options_(std::move(options)) {
  for (const std::string& origin : options_.origins) {
    if (origin == "*" && options_.credentials) {
      throw std::invalid_argument("cors: credentials need a list of origins, not \"*\"");
    }
    if (origin != "*" && !is_origin(origin)) {
      throw std::invalid_argument("cors: '" + origin +
                                  "' is not an origin such as https://app.example, with no path or wildcard");
    }
  }
  if (!std::ranges::all_of(options_.headers, is_token) ||
      !std::ranges::all_of(options_.exposed_headers, is_token)) {
    throw std::invalid_argument("cors: each of headers and exposed_headers must be one header's name");
  }
  options_.exposed_headers.insert(options_.exposed_headers.end(),
                                  {"Retry-After", "Location", "X-Request-Id"});
}

bool Cors::allows(std::string_view origin) const {
  return std::ranges::any_of(options_.origins, [origin](const std::string& allowed) {
    return allowed == "*" || equal_ignoring_case(allowed, origin);
  });
}

bool Cors::trusts(std::string_view origin, bool has_cookies) const {
  return std::ranges::any_of(options_.origins, [=](const std::string& allowed) {
    return allowed == "*" ? !has_cookies : equal_ignoring_case(allowed, origin);
  });
}

// Browsers send Sec-Fetch-Site only over HTTPS and to localhost. Other clients send neither header.
std::optional<Response> Cors::refuse_cross_origin(const Message& request) const {
  if (request.method == Method::get || request.method == Method::head || request.method == Method::options) {
    return std::nullopt;
  }
  const std::optional site = request.header("Sec-Fetch-Site");
  const std::optional origin = request.header("Origin");
  if (site ? site == "same-origin" || site == "none" : !origin) return std::nullopt;
  const std::string_view host = request.header("Host").value_or("");
  if (!site && is_origin_of_host(*origin, host)) return std::nullopt;
  if (origin && trusts(*origin, request.header("Cookie").has_value())) return std::nullopt;
  return problem({403, "cross_origin",
                  fmt::format("a page from another origin may not do this: Origin is '{}', and {} is '{}'",
                              origin.value_or("").substr(0, 200), site ? "Sec-Fetch-Site" : "Host",
                              site.value_or(host).substr(0, 200))});
}

std::optional<Response> Cors::preflight(const Message& request) const {
  if (!is_on() || request.method != Method::options) return std::nullopt;
  const std::optional origin = request.header("Origin");
  const std::optional method = request.header("Access-Control-Request-Method");
  if (!origin || !method) return std::nullopt;
  if (!allows(*origin)) {
    return problem({403, "origin_not_allowed", "pages from this origin may not call this server"});
  }

  Response response;
  response.add_header("Access-Control-Allow-Methods", *method);
  const std::string_view asked_for = request.header("Access-Control-Request-Headers").value_or("");
  const std::string headers = options_.headers.empty() ? std::string(asked_for) : joined(options_.headers);
  if (!headers.empty()) response.add_header("Access-Control-Allow-Headers", headers);
  response.add_header("Access-Control-Max-Age", std::to_string(options_.max_age / std::chrono::seconds(1)));
  return response;
}

void Cors::add_headers(const Message& request, Response& response) const {
  response.add_header("Vary", "Origin");
  const std::optional origin = request.header("Origin");
  if (!origin || !allows(*origin)) return;
  response.set_header("Access-Control-Allow-Origin", options_.origins.front() == "*" ? "*" : *origin);
  response.add_header("Access-Control-Expose-Headers", joined(options_.exposed_headers));
  if (options_.credentials) response.set_header("Access-Control-Allow-Credentials", "true");
}

}  // namespace spillway::detail
