#pragma once

#include <optional>

#include <spillway/response.hpp>
#include <spillway/server_options.hpp>

#include "http/message.hpp"

namespace spillway::detail {

// Cross-origin resource sharing, as the Fetch standard defines it. Any thread may call it.
class Cors {
 public:
  // Throws std::invalid_argument for options that no browser would honour.
  explicit Cors(CorsOptions options);

  [[nodiscard]] bool is_on() const { return !options_.origins.empty(); }

  // The answer, if the request is a preflight. It allows any method, so that a page sees the real 404 or 405.
  [[nodiscard]] std::optional<Response> preflight(const Message& request) const;
  // A refusal, if a browser sends a request that may change something for a page whose origin is not listed.
  // Browsers send forms and simple requests with no preflight, and with their user's cookies.
  [[nodiscard]] std::optional<Response> refuse_cross_origin(const Message& request) const;
  void add_headers(const Message& request, Response& response) const;

 private:
  [[nodiscard]] bool allows(std::string_view origin) const;
  [[nodiscard]] bool trusts(std::string_view origin, bool has_cookies) const;

  CorsOptions options_;
};

}  // namespace spillway::detail
