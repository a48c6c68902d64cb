#include <spillway/request.hpp>

#include <array>
#include <stdexcept>

#include "http/text.hpp"
#include "http/url.hpp"
#include "request/handler_task.hpp"
#include "request/site.hpp"

namespace spillway {
namespace {

using detail::equal_ignoring_case;
using detail::percent_decode;
using detail::Plus;
using detail::split_at;
using detail::trim;

// Calls `visit` with the name and value of each item in "a=1&b=2", for as long as it returns true.
template <class Visitor>
void for_each_pair(std::string_view list, char separator, Visitor visit) {
  while (!list.empty()) {
    const auto [item, rest] = split_at(list, separator);
    if (!std::apply(visit, split_at(item, '='))) return;
    list = rest;
  }
}

std::string_view form_body(const detail::Message& message) {
  const std::string_view type = trim(split_at(message.header("Content-Type").value_or(""), ';').first);
  if (message.body.empty() || equal_ignoring_case(type, "application/x-www-form-urlencoded")) {
    return message.body.view();
  }
  throw HttpError({415, "unsupported_media_type", "the body must be application/x-www-form-urlencoded"});
}

Share share_to_change(const Task& task, const std::string& setter) {
  if (task.submitted_at() == Instant{}) return task.share();
  throw std::logic_error(setter + " is for a before_queue check: this request has already been queued");
}

}  // namespace

Method Request::method() const { return task_.exchange().message().method; }
std::string_view Request::path() const { return task_.exchange().message().path; }
std::string_view Request::query_string() const { return task_.exchange().message().query; }
std::string_view Request::route() const { return task_.route().pattern; }
std::string_view Request::body() const { return task_.exchange().message().body.view(); }
std::span<const HeaderView> Request::headers() const { return task_.exchange().message().headers; }
std::string Request::peer() const { return task_.exchange().peer().to_string(); }
std::string_view Request::id() const { return task_.exchange().id(); }

std::string Request::client() const {
  return task_.exchange()
      .site()
      .clients.address_of(task_.exchange().peer(), task_.exchange().message())
      .to_string();
}
std::string_view Request::scheme() const {
  return task_.exchange().site().clients.scheme_of(task_.exchange().peer(), task_.exchange().message());
}
std::string_view Request::protocol() const {
  return task_.exchange().message().is_http_1_1 ? "HTTP/1.1" : "HTTP/1.0";
}

Priority Request::priority() const { return task_.share().priority; }

void Request::set_priority(Priority priority) const {
  Share share = share_to_change(task_, "set_priority");
  share.priority = priority;
  task_.set_share(share);
}

void Request::set_client(std::string_view name) const {
  Share share = share_to_change(task_, "set_client");
  if (name.empty()) return;
  share.key = key_of(name);
  share.subkey = 0;
  task_.set_share(share);
}

std::stop_token Request::stop_token() const { return task_.stop_token(); }
bool Request::point_of_no_return() const { return task_.pass_point_of_no_return(); }
Instant Request::deadline() const { return task_.deadline(); }
Instant Request::queued_at() const { return task_.submitted_at(); }
Instant Request::started_at() const { return task_.started_at(); }

std::optional<std::string_view> Request::header(std::string_view name) const {
  return task_.exchange().message().header(name);
}

std::string_view Request::param(std::string_view name) const {
  const std::vector<std::string>& names = task_.route().parameters;
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw std::logic_error(task_.route().pattern + " has no {" + std::string(name) + "}");
  }
  return task_.parameters()[static_cast<std::size_t>(found - names.begin())];
}

std::vector<std::string> Request::all(Source source, std::string_view name, std::size_t most) const {
  std::vector<std::string> values;
  const auto add_if_named = [&](std::string_view key, std::string_view value) {
    if (percent_decode(key, Plus::is_space) != name) return true;
    std::optional<std::string> decoded = percent_decode(value, Plus::is_space);
    if (!decoded) refuse(source, name, "has a malformed percent-escape");
    values.push_back(*std::move(decoded));
    return values.size() < most;
  };
  // Browsers send the most specific of several first. And other programs set cookies too, with a bare '%'.
  const auto add_first_cookie = [&](std::string_view key, std::string_view value) {
    if (values.empty() && trim(key) == name) {
      values.push_back(percent_decode(trim(value), Plus::is_itself).value_or(std::string(trim(value))));
    }
    return values.empty();
  };

  switch (source) {
    case Source::path:
      values.emplace_back(param(name));
      break;
    case Source::query:
      for_each_pair(query_string(), '&', add_if_named);
      break;
    case Source::form:
      for_each_pair(form_body(task_.exchange().message()), '&', add_if_named);
      break;
    case Source::header:
      for (const auto& [key, value] : headers()) {
        if (equal_ignoring_case(key, name)) values.emplace_back(value);
      }
      break;
    case Source::cookie:
      for (const auto& [key, value] : headers()) {
        if (equal_ignoring_case(key, "Cookie")) for_each_pair(value, ';', add_first_cookie);
      }
      break;
  }
  return values;
}

std::optional<std::string> Request::first(Source source, std::string_view name) const {
  std::vector<std::string> values = all(source, name, 1);
  return values.empty() ? std::nullopt : std::optional(std::move(values.front()));
}

void Request::refuse(Source source, std::string_view name, const std::string& complaint) {
  constexpr std::array kinds{"the path parameter", "the query parameter", "the form field", "the header",
                             "the cookie"};
  const std::string field(name);
  const std::string subject = kinds.at(static_cast<std::size_t>(source)) + (" '" + field + "' ");
  throw HttpError({.status = 400, .reason = "bad_parameter", .detail = subject + complaint, .field = field});
}

}  // namespace spillway
