#include <spillway/response.hpp>

#include <algorithm>
#include <stdexcept>

#include <spillway/json.hpp>

#include "http/status.hpp"
#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway {
namespace {

using detail::equal_ignoring_case;

void check_header(std::string_view name, std::string_view value) {
  if (!detail::is_token(name)) {
    throw std::invalid_argument("'" + std::string(name) + "' cannot name a header");
  }
  if (std::ranges::any_of(value, [](char letter) { return detail::is_control(letter) && letter != '\t'; })) {
    throw std::invalid_argument("the value for the header " + std::string(name) + " has a control character");
  }
}

void add_cookie_attribute(std::string& cookie, const std::string& name, const std::string& value) {
  if (value.find(';') != std::string::npos) {
    throw std::invalid_argument("a cookie's " + name + " cannot hold ';'");
  }
  if (!value.empty()) cookie += "; " + name + "=" + value;
}

bool has_cookie_attribute(std::string_view cookie, std::string_view name) {
  while (!(cookie = detail::split_at(cookie, ';').second).empty()) {
    if (equal_ignoring_case(detail::trim(detail::split_at(cookie, ';').first), name)) return true;
  }
  return false;
}

}  // namespace

Response& Response::set_status(int status) & {
  if (status < 200 || status > 599) {
    throw std::invalid_argument(std::to_string(status) + " is not a final status");
  }
  status_ = status;
  return *this;
}

std::optional<std::string_view> Response::header(std::string_view name) const {
  if (equal_ignoring_case(name, "Content-Type") && !content_type().empty()) return content_type();
  for (const Header& candidate : headers_) {
    if (equal_ignoring_case(candidate.name, name)) return candidate.value;
  }
  return std::nullopt;
}

Response& Response::set_header(std::string_view name, std::string_view value) & {
  check_header(name, value);
  const Header copy{std::string(name), std::string(value)};  // either may point into what is erased
  std::erase_if(headers_, [&copy](const Header& old) { return equal_ignoring_case(old.name, copy.name); });
  return add_header(copy.name, copy.value);
}

Response& Response::add_header(std::string_view name, std::string_view value) & {
  check_header(name, value);
  const auto is = [name](std::string_view other) { return equal_ignoring_case(name, other); };
  if (is("Content-Type")) {
    own_type_ = value;
  } else if (is("Connection")) {
    closes_connection_ = equal_ignoring_case(value, "close");
  } else if (!is("Content-Length") && !is("Transfer-Encoding") && !is("Date")) {
    headers_.push_back({std::string(name), std::string(value)});
  }
  return *this;
}

Response& Response::set_cookie(std::string_view name, std::string_view value,
                               const CookieOptions& options) & {
  if (!detail::is_token(name)) {
    throw std::invalid_argument("'" + std::string(name) + "' cannot name a cookie");
  }
  std::string cookie = std::string(name) + "=" + detail::percent_encode(value, "!#$&'()*+-./:<=>?@[]^_`{|}~");
  if (options.max_age) cookie += "; Max-Age=" + std::to_string(options.max_age->count());
  add_cookie_attribute(cookie, "Path", options.path);
  add_cookie_attribute(cookie, "Domain", options.domain);
  if (options.secure == true || options.same_site == SameSite::none) cookie += "; Secure";  // browsers insist
  if (options.http_only) cookie += "; HttpOnly";
  constexpr std::array same_site{"Lax", "Strict", "None"};
  add_cookie_attribute(cookie, "SameSite", same_site.at(static_cast<std::size_t>(options.same_site)));
  if (options.secure == false) insecure_cookies_.push_back(cookie);
  return add_header("Set-Cookie", cookie);
}

void Response::secure_cookies() {
  for (auto& [name, value] : headers_) {
    if (!equal_ignoring_case(name, "Set-Cookie") || std::ranges::count(insecure_cookies_, value) > 0)
      continue;
    if (!has_cookie_attribute(value, "Secure")) value += "; Secure";
  }
}

Response text(std::string body, int status) { return {status, "text/plain; charset=utf-8", std::move(body)}; }
Response html(std::string body, int status) { return {status, "text/html; charset=utf-8", std::move(body)}; }
Response json_text(std::string body, int status) { return {status, "application/json", std::move(body)}; }

Response bytes(std::string body, std::string_view content_type) {
  Response response(200, {}, std::move(body));
  response.add_header("Content-Type", content_type);
  return response;
}

Response borrowed_bytes(std::string_view body, std::string_view content_type) {
  Response response = bytes({}, content_type);
  response.borrowed_ = body;
  return response;
}

Response redirect(std::string_view location, int status) {
  Response response(status);
  response.add_header("Location", detail::as_url_text(location, "-._~:/?#[]@!$&'()*+,;="));
  return response;
}

Response problem(Problem problem) {
  Json body{{"type", "about:blank"},
            {"title", detail::status_phrase(problem.status)},
            {"status", problem.status},
            {"reason", problem.reason},
            {"detail", problem.detail}};
  if (!problem.field.empty()) body["field"] = problem.field;
  Response response(problem.status, "application/problem+json", to_text(body));
  response.problem_ = std::make_shared<const Problem>(std::move(problem));
  return response;
}

Response stream(std::string_view content_type, Response::Producer producer, StreamOptions options) {
  Response response = bytes({}, content_type);
  response.producer_ = std::move(producer);
  response.is_endless_ = options.endless;
  return response;
}

Response event_stream(Response::Producer producer, StreamOptions options) {
  Response response = stream("text/event-stream", std::move(producer), options);
  response.add_header("Cache-Control", "no-cache").add_header("X-Accel-Buffering", "no");
  return response;
}

}  // namespace spillway
