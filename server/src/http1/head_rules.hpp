#pragma once

#include <boost/beast/http/field.hpp>
#include <boost/beast/http/verb.hpp>
#include <optional>
#include <string_view>

#include <spillway/problem.hpp>

#include "http/message.hpp"

namespace spillway::detail {

using Fault = std::optional<Problem>;

// What the parts of a request's head mean. It fills in a message, and makes the checks that Beast does not.
class HeadRules {
 public:
  explicit HeadRules(Message& message) : message_(message) {}

  void begin(boost::beast::http::verb verb, int version);
  // `ends_in_chunked` is whether that is the last of the transfer codings so far.
  [[nodiscard]] Fault add(boost::beast::http::field field, HeaderView header, bool ends_in_chunked);
  // The target must last as long as the message.
  [[nodiscard]] Fault finish(std::string_view target);

 private:
  [[nodiscard]] Fault split_target(std::string_view target);
  [[nodiscard]] Fault check_path();
  void replace_host(std::string_view host);

  Message& message_;
  bool method_is_known_ = false;
  bool has_host_ = false;
  bool has_length_ = false;
  bool says_close_ = false;
  bool says_keep_alive_ = false;
};

}  // namespace spillway::detail
