#include "http/status.hpp"

#include <boost/beast/http/status.hpp>

namespace spillway::detail {

std::string_view status_phrase(int status) {
  namespace http = boost::beast::http;
  const http::status known = http::int_to_status(static_cast<unsigned>(status));
  return known == http::status::unknown ? std::string_view() : std::string_view(http::obsolete_reason(known));
}

}  // namespace spillway::detail
