#pragma once

#include <any>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <spillway/clock.hpp>
#include <spillway/from_text.hpp>
#include <spillway/method.hpp>
#include <spillway/share.hpp>

namespace spillway {

namespace detail {
class HandlerTask;
}

inline constexpr std::chrono::seconds outcome_grace{4};

struct HeaderView {
  std::string_view name;
  std::string_view value;
};

// A request, for the thread that was given it. It and its views last until the handler, and the stream that
// the handler returns, have ended.
//
// Each kind of value can be read in these ways:
//   query("limit")                       the first text, if there is any
//   query<int>("limit")                  a value, or a 400 if it is missing, malformed or given twice
//   query<int>("limit", 100)             the same, with a default for when it is missing
//   query<std::optional<int>>("limit")   the same, but empty when it is missing
class Request {
 public:
  explicit Request(detail::HandlerTask& task) : task_(task) {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  [[nodiscard]] Method method() const;
  // As the router saw it: letters, digits and -._~ are never percent-escaped, and no segment is . or ..
  [[nodiscard]] std::string_view path() const;
  // As sent.
  [[nodiscard]] std::string_view query_string() const;
  // The pattern that matched, such as "/items/{id}".
  [[nodiscard]] std::string_view route() const;
  [[nodiscard]] std::string_view body() const;
  [[nodiscard]] std::span<const HeaderView> headers() const;
  // The IP address at the other end of the connection.
  [[nodiscard]] std::string peer() const;
  // The client's IP address: the peer's, or the one that a trusted proxy passed on.
  [[nodiscard]] std::string client() const;
  // "http" or "https", as the client spoke it to the server or to a trusted proxy.
  [[nodiscard]] std::string_view scheme() const;
  // Such as "HTTP/1.1".
  [[nodiscard]] std::string_view protocol() const;
  // The id in the access log and the X-Request-Id of the reply; empty if that log is off.
  [[nodiscard]] std::string_view id() const;

  // A part of the path, decoded. It cannot lead out of a folder that it is joined to. Throws std::logic_error
  // if the route has none of that name.
  [[nodiscard]] std::string_view param(std::string_view name) const;
  template <class Value>
  [[nodiscard]] Value param(std::string_view name) const {
    return read<Value>(Source::path, name);
  }

  [[nodiscard]] std::optional<std::string> query(std::string_view name) const {
    return first(Source::query, name);
  }
  [[nodiscard]] std::vector<std::string> queries(std::string_view name) const {
    return all(Source::query, name);
  }
  template <class Value>
  [[nodiscard]] Value query(std::string_view name, std::optional<Value> fallback = std::nullopt) const {
    return read<Value>(Source::query, name, std::move(fallback));
  }

  // From a body of type application/x-www-form-urlencoded; any other type gets a 415.
  [[nodiscard]] std::optional<std::string> form(std::string_view name) const {
    return first(Source::form, name);
  }
  [[nodiscard]] std::vector<std::string> forms(std::string_view name) const {
    return all(Source::form, name);
  }
  template <class Value>
  [[nodiscard]] Value form(std::string_view name, std::optional<Value> fallback = std::nullopt) const {
    return read<Value>(Source::form, name, std::move(fallback));
  }

  // The case of the name does not matter.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  template <class Value>
  [[nodiscard]] Value header(std::string_view name, std::optional<Value> fallback = std::nullopt) const {
    return read<Value>(Source::header, name, std::move(fallback));
  }

  [[nodiscard]] std::optional<std::string> cookie(std::string_view name) const {
    return first(Source::cookie, name);
  }
  template <class Value>
  [[nodiscard]] Value cookie(std::string_view name, std::optional<Value> fallback = std::nullopt) const {
    return read<Value>(Source::cookie, name, std::move(fallback));
  }

  // Set at the deadline, when the client leaves, and when a drain runs out. The reply is then dropped.
  [[nodiscard]] std::stop_token stop_token() const;
  // Call it just before doing what cannot be undone, such as a commit. If it is false, the request has been
  // told to stop, and its client has a 504: do not go on. If it is true, the stop token is never set. After a
  // deadline, a departure or a drain, the reply then waits outcome_grace more for the handler, and failing
  // that is 502 outcome_unknown. Any thread may call it while the handler runs; at other times it throws
  // std::logic_error.
  [[nodiscard]] bool point_of_no_return() const;
  // `never` if there is none.
  [[nodiscard]] Instant deadline() const;
  [[nodiscard]] Instant queued_at() const;
  [[nodiscard]] Instant started_at() const;

  // For a before_queue check; later they throw std::logic_error. Requests that are given one name share one
  // client's part of an overloaded pool, so it should be a name that the check has verified. An empty one
  // changes nothing.
  void set_client(std::string_view name) const;
  void set_priority(Priority priority) const;
  [[nodiscard]] Priority priority() const;

  // Lets a check or middleware hand something on to the handler, such as who the user is. One of each type.
  template <class Value>
  void attach(Value value) const {
    attachments_.emplace_front(std::move(value));
  }
  template <class Value>
  [[nodiscard]] const Value* attached() const {
    for (const std::any& attachment : attachments_) {
      if (const auto* value = std::any_cast<Value>(&attachment)) return value;
    }
    return nullptr;
  }

 private:
  enum class Source : std::uint8_t { path, query, form, header, cookie };

  // Up to `most` of the values of that name.
  [[nodiscard]] std::vector<std::string> all(Source source, std::string_view name,
                                             std::size_t most = SIZE_MAX) const;
  [[nodiscard]] std::optional<std::string> first(Source source, std::string_view name) const;
  [[noreturn]] static void refuse(Source source, std::string_view name, const std::string& complaint);

  template <class Value>
  Value read(Source source, std::string_view name, std::optional<Value> fallback = std::nullopt) const {
    const std::vector<std::string> texts = all(source, name, 2);
    if (texts.size() > 1) refuse(source, name, "is given more than once");
    if constexpr (detail::IsOptional<Value>) {
      if (texts.empty() && !fallback) return std::nullopt;
    }
    std::optional<Value> value = texts.empty() ? std::move(fallback) : FromText<Value>::parse(texts.front());
    if (value) return *std::move(value);
    refuse(source, name,
           (texts.empty() ? "is missing: it must be " : "must be ") + FromText<Value>::expected());
  }

  detail::HandlerTask& task_;
  mutable std::forward_list<std::any> attachments_;
};

}  // namespace spillway
