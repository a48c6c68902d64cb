#include "http1/request_parser.hpp"

#include <limits>

#include "http/problems.hpp"
#include "http/text.hpp"

namespace spillway::detail {
namespace {

namespace http = boost::beast::http;

bool names_another_version(std::string_view request_line) {
  const std::string_view version = split_at(split_at(request_line, ' ').second, ' ').second;
  return version.size() == 10 && version.starts_with("HTTP/") && is_digit(version[5]) && version[6] == '.' &&
         is_digit(version[7]) && version.ends_with("\r\n");
}

bool is_about_framing(const boost::beast::error_code& error) {
  return error == http::error::bad_content_length || error == http::error::multiple_content_length ||
         error == http::error::bad_transfer_encoding;
}

bool is_last_chunk(std::string_view size_line) {
  const std::size_t zeros = size_line.find_first_not_of('0');
  return zeros > 0 && !is_alphanumeric(size_line[zeros]);
}

}  // namespace

RequestParser::RequestParser(Message& message, std::size_t max_header_bytes)
    : message_(message), max_header_bytes_(max_header_bytes) {
  header_limit(std::numeric_limits<std::uint32_t>::max());
  body_limit(boost::none);
  eager(true);
}

RequestParser::Event RequestParser::feed(Buffer& input) {
  bool advanced = true;
  while (advanced) {
    switch (stage_) {
      case Stage::request_line:
        advanced = read_request_line(input.view());
        break;
      case Stage::fields:
        if (read_fields(input)) return Event::head;
        advanced = false;
        break;
      case Stage::sized_body:
        advanced = read_sized_body(input);
        break;
      case Stage::chunk_line:
        advanced = read_chunk_line(input);
        break;
      case Stage::chunk_data:
        advanced = read_chunk_data(input);
        break;
      case Stage::trailers:
        advanced = read_trailers(input);
        break;
      case Stage::done:
        return Event::done;
    }
  }
  if (problem_) return Event::failed;
  return std::exchange(needs_memory_, false) ? Event::need_memory : Event::need_more;
}

bool RequestParser::read_request_line(std::string_view input) {
  // Such as a TLS handshake, which would otherwise wait for a line's end until it timed out.
  if (!input.empty() && !is_token(input.substr(0, 1))) return fail(400, "bad_request", "this is not HTTP");
  if (!scan_line(input)) return false;
  request_line_size_ = line_start_ = scanned_;
  if (!parse_unit(input.substr(0, scanned_))) return false;
  if (target_size_ == 0) return fail(400, "bad_request", "the request line is incomplete");
  stage_ = Stage::fields;
  return true;
}

bool RequestParser::read_fields(Buffer& input) {
  if (!scan_fields(input.view())) return false;
  message_.head_charge.force(scanned_ + field_count_ * sizeof(HeaderView));  // it has all been received
  message_.head = input.view().substr(0, scanned_);
  message_.headers.reserve(field_count_);
  input.consume(std::exchange(scanned_, 0));
  line_start_ = 0;

  const std::string_view head = message_.head;
  if (!parse_unit(head.substr(request_line_size_))) return false;
  if (!is_header_done()) return fail(400, "bad_header", "a header is malformed");
  if (Fault fault = head_.finish(head.substr(target_start_, target_size_))) return fail(*std::move(fault));
  message_.content_length = content_length().value_or(0);
  stage_ = Stage::done;
  if (message_.has_body()) stage_ = message_.is_chunked ? Stage::chunk_line : Stage::sized_body;
  return true;
}

bool RequestParser::read_sized_body(Buffer& input) {
  if (input.size() < message_.content_length) return false;
  needs_memory_ = !input.move_to(message_.body, message_.content_length);
  if (needs_memory_) return false;
  stage_ = Stage::done;
  return true;
}

// To Beast, the line break after a chunk's data is the start of the next size line.
bool RequestParser::read_chunk_line(Buffer& input) {
  scanned_ = std::max(scanned_, line_start_);
  if (!scan_line(input.view())) return false;
  const std::string_view unit = input.view().substr(0, scanned_);
  if (is_last_chunk(unit.substr(std::exchange(line_start_, scanned_)))) {
    stage_ = Stage::trailers;
    return true;
  }
  if (!parse_unit(unit)) return false;
  if (chunk_remaining_ == 0) return fail(400, "bad_chunk", "a chunk's size line is malformed");
  // Otherwise tiny chunks with huge extensions would make a body of any size.
  constexpr std::uint64_t framing_for_each_byte = 64;
  chunk_framing_ += unit.size();
  if (chunk_framing_ > max_header_bytes_ + framing_for_each_byte * message_.body.size()) {
    return fail(413, "body_too_large", "the chunks' extensions are far larger than their data");
  }
  input.consume(std::exchange(scanned_, 0));
  stage_ = Stage::chunk_data;
  return true;
}

bool RequestParser::read_chunk_data(Buffer& input) {
  const std::string_view data = input.view().substr(0, chunk_remaining_);
  needs_memory_ = !message_.body.make_room(data.size(), max_body_bytes_);
  if (data.empty() || needs_memory_ || !parse_unit(data)) return false;
  input.consume(data.size());
  chunk_remaining_ -= data.size();
  if (chunk_remaining_ > 0) return false;
  line_start_ = 2;
  stage_ = Stage::chunk_line;
  return true;
}

bool RequestParser::read_trailers(Buffer& input) {
  if (!scan_fields(input.view()) || !parse_unit(input.view().substr(0, scanned_))) return false;
  if (!is_done()) return fail(400, "bad_chunk", "the last chunk is malformed");
  input.consume(scanned_);
  stage_ = Stage::done;
  return true;
}

// Moves scanned_ past the next line feed, if there is one within the limit.
bool RequestParser::scan_line(std::string_view input) {
  const std::size_t line_feed = input.substr(0, max_header_bytes_).find('\n', scanned_);
  if (line_feed != std::string_view::npos) {
    scanned_ = line_feed + 1;
    return (line_feed > 0 && input[line_feed - 1] == '\r') ||
           fail(400, "bad_request", "a line ends without CR");
  }
  scanned_ = std::max(scanned_, input.size());
  if (input.size() <= max_header_bytes_) return false;
  const std::string limit = " longer than " + std::to_string(max_header_bytes_) + " bytes";
  if (stage_ == Stage::request_line) return fail(414, "uri_too_long", "the request line is" + limit);
  return fail(
      431, "headers_too_large",
      (stage_ == Stage::fields ? "the request head is" : "a chunk's size line or the trailers are") + limit);
}

// Moves scanned_ past the next empty line.
bool RequestParser::scan_fields(std::string_view input) {
  while (scan_line(input)) {
    const std::size_t start = std::exchange(line_start_, scanned_);
    if (scanned_ - start == 2) return true;
    if (input[start] == ' ' || input[start] == '\t') {
      return fail(400, "bad_header", "a header line begins with space");
    }
    ++field_count_;
  }
  return false;
}

bool RequestParser::parse_unit(std::string_view unit) {
  Error error;
  put(boost::asio::const_buffer(unit.data(), unit.size()), error);
  if (problem_) return false;
  if (!error || error == http::error::need_more) return true;
  if (stage_ == Stage::request_line) {
    return error == http::error::bad_version && names_another_version(unit)
               ? fail(505, "version_not_supported", "this server speaks HTTP/1.0 and HTTP/1.1")
               : fail(400, "bad_request", "the request line is malformed: " + error.message());
  }
  if (stage_ != Stage::fields) return fail(400, "bad_chunk", error.message());
  return fail(400, is_about_framing(error) ? "bad_framing" : "bad_header", error.message());
}

bool RequestParser::fail(int status, const char* reason, std::string detail) {
  return fail({.status = status, .reason = reason, .detail = std::move(detail)});
}

bool RequestParser::fail(Problem problem) {
  if (!problem_) problem_ = std::move(problem);
  return false;
}

void RequestParser::on_request_impl(http::verb verb, Text method, Text target, int version, Error&) {
  head_.begin(verb, version);
  target_start_ = method.size() + 1;
  target_size_ = target.size();
}

void RequestParser::on_field_impl(http::field field, Text name, Text value, Error&) {
  if (stage_ != Stage::fields) return;  // a trailer must never pass for a header
  if (Fault fault = head_.add(field, {.name = name, .value = value}, chunked())) fail(*std::move(fault));
}

void RequestParser::on_chunk_header_impl(std::uint64_t size, Text, Error&) {
  chunk_remaining_ = size;
  if (size > max_body_bytes_ - message_.body.size()) fail(body_too_large(max_body_bytes_));
}

std::size_t RequestParser::on_chunk_body_impl(std::uint64_t, Text bytes, Error&) {
  message_.body.append(bytes);
  return bytes.size();
}

}  // namespace spillway::detail
