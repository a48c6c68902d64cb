#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <spillway/problem.hpp>
#include <spillway/stream.hpp>

namespace spillway {

struct Header {
  std::string name;
  std::string value;
};

enum class SameSite : std::uint8_t { lax, strict, none };

struct CookieOptions {
  // Unset, the cookie lasts for the browser's session. Zero deletes it.
  std::optional<std::chrono::seconds> max_age{};
  std::string path = "/";
  std::string domain{};
  std::optional<bool> secure{};  // unset, it is whether the request came over HTTPS
  bool http_only = true;
  SameSite same_site = SameSite::lax;
};

struct StreamOptions {
  // It goes on until its client leaves, as a feed of events does. A drain then ends it at once, as a whole
  // reply, and does not wait for it.
  bool endless = false;
};

// A reply: a plain value, made by the functions below. The setters throw std::invalid_argument for anything
// that could not be sent as it is, so no text can add a header or end the head.
class Response {
 public:
  using Producer = std::function<void(Stream&)>;

  // With no body.
  explicit Response(int status = 204) { set_status(status); }

  [[nodiscard]] int status() const { return status_; }
  Response& set_status(int status) &;

  [[nodiscard]] const std::vector<Header>& headers() const { return headers_; }
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  // Replaces those of the same name. Content-Length, Transfer-Encoding and Date are the server's to set, and
  // are ignored; "Connection: close" is obeyed.
  Response& set_header(std::string_view name, std::string_view value) &;
  Response& add_header(std::string_view name, std::string_view value) &;
  // The value is percent-encoded where it must be, and Request::cookie() decodes it.
  Response& set_cookie(std::string_view name, std::string_view value, const CookieOptions& options = {}) &;
  // Adds Secure to each cookie but those set with `.secure = false`. The server does this for HTTPS.
  void secure_cookies();

  // So that `return json(item).set_header(...)` does not copy the body.
  Response set_status(int status) && { return std::move(set_status(status)); }
  Response set_header(std::string_view name, std::string_view value) && {
    return std::move(set_header(name, value));
  }
  Response add_header(std::string_view name, std::string_view value) && {
    return std::move(add_header(name, value));
  }
  Response set_cookie(std::string_view name, std::string_view value, const CookieOptions& options = {}) && {
    return std::move(set_cookie(name, value, options));
  }

  [[nodiscard]] std::string_view content_type() const { return own_type_.empty() ? known_type_ : own_type_; }
  [[nodiscard]] bool closes_connection() const { return closes_connection_; }

  [[nodiscard]] std::string_view body() const { return is_borrowed() ? borrowed_ : body_; }
  // To change it. A borrowed body is copied first.
  [[nodiscard]] std::string& body() {
    if (is_borrowed()) body_ = std::exchange(borrowed_, {});
    return body_;
  }
  [[nodiscard]] bool is_borrowed() const { return !borrowed_.empty(); }
  // Empty unless this is a stream.
  [[nodiscard]] const Producer& producer() const { return producer_; }
  // Returns the one that it had, which middleware can then wrap.
  Producer swap_producer(Producer producer) { return std::exchange(producer_, std::move(producer)); }
  [[nodiscard]] bool is_endless() const { return is_endless_; }
  // Null unless this was made by problem().
  [[nodiscard]] const Problem* problem() const { return problem_.get(); }

 private:
  friend Response text(std::string, int);
  friend Response html(std::string, int);
  friend Response json_text(std::string, int);
  friend Response bytes(std::string, std::string_view);
  friend Response borrowed_bytes(std::string_view, std::string_view);
  friend Response stream(std::string_view, Producer, StreamOptions);
  friend Response problem(Problem);

  Response(int status, std::string_view static_type, std::string body) : Response(status) {
    known_type_ = static_type;
    body_ = std::move(body);
  }

  int status_ = 204;
  bool closes_connection_ = false;
  bool is_endless_ = false;
  std::string_view known_type_;  // one of ours, which needs neither a check nor a copy
  std::string own_type_;
  std::vector<Header> headers_;
  std::vector<std::string> insecure_cookies_;  // their headers' values
  std::string body_;
  std::string_view borrowed_;
  Producer producer_;
  std::shared_ptr<const Problem> problem_;
};

Response text(std::string body, int status = 200);
// The body is sent as it is: escape whatever came from a user.
Response html(std::string body, int status = 200);
// For JSON that is already text. <spillway/json.hpp> has json(), for values.
Response json_text(std::string body, int status = 200);
Response bytes(std::string body, std::string_view content_type = "application/octet-stream");
// Without a copy: the bytes must be part of request.body(), or last as long as the server.
Response borrowed_bytes(std::string_view body, std::string_view content_type = "application/octet-stream");
// A temporary would be gone before it was sent: give it to bytes().
template <std::ranges::range Temporary>
  requires(!std::ranges::borrowed_range<Temporary>)
Response borrowed_bytes(Temporary&& body, std::string_view content_type = {}) = delete;
Response redirect(std::string_view location, int status = 303);
Response problem(Problem problem);

// The head is sent, and then `producer` runs on the same worker, with no deadline. If it throws, the
// connection is closed without the last chunk, so that the client can tell.
Response stream(std::string_view content_type, Response::Producer producer, StreamOptions options = {});
// A stream for Stream::send().
Response event_stream(Response::Producer producer, StreamOptions options = {});

}  // namespace spillway
