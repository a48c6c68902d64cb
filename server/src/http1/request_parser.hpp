#pragma once

#include <boost/beast/http/basic_parser.hpp>
#include <cstddef>
#include <cstdint>

#include <spillway/problem.hpp>

#include "http/message.hpp"
#include "http1/head_rules.hpp"

namespace spillway::detail {

// Reads one request with Beast's parser, and refuses what two parsers could frame differently.
//
// Beast gets only whole units: the request line, the block of fields, a chunk's size line, the last chunk
// with its trailers. So the result cannot depend on how the bytes were split, and every unit has a limit.
class RequestParser final : boost::beast::http::basic_parser<true> {
 public:
  enum class Event : std::uint8_t { need_more, need_memory, head, done, failed };

  RequestParser(Message& message, std::size_t max_header_bytes);

  // Consumes what it can. Says `head` once, and `done` on a later call; or `failed`, at any point.
  // After `need_memory`, call it again when the budget may have room for the input.
  Event feed(Buffer& input);

  // After `head`. Bounds a chunked body; the caller checks a declared length.
  void limit_body(std::size_t max_body_bytes) { max_body_bytes_ = max_body_bytes; }

  [[nodiscard]] bool has_head() const { return stage_ > Stage::fields; }
  // A body of known length stays in the input until it is all there. This is that length, or 0.
  [[nodiscard]] std::size_t awaited_body() const {
    return stage_ == Stage::sized_body ? message_.content_length : 0;
  }
  [[nodiscard]] const Problem& problem() const { return *problem_; }

 private:
  enum class Stage : std::uint8_t {
    request_line,
    fields,
    sized_body,
    chunk_line,
    chunk_data,
    trailers,
    done
  };
  using Text = boost::beast::string_view;
  using Error = boost::beast::error_code;

  // Each is true if it finished its stage.
  bool read_request_line(std::string_view input);
  bool read_fields(Buffer& input);
  bool read_sized_body(Buffer& input);
  bool read_chunk_line(Buffer& input);
  bool read_chunk_data(Buffer& input);
  bool read_trailers(Buffer& input);

  bool scan_line(std::string_view input);
  bool scan_fields(std::string_view input);
  bool parse_unit(std::string_view unit);
  bool fail(int status, const char* reason, std::string detail);
  bool fail(Problem problem);

  void on_request_impl(boost::beast::http::verb verb, Text method, Text target, int version, Error&) override;
  void on_field_impl(boost::beast::http::field field, Text name, Text value, Error&) override;
  void on_chunk_header_impl(std::uint64_t size, Text extensions, Error&) override;
  std::size_t on_chunk_body_impl(std::uint64_t remaining, Text bytes, Error&) override;
  void on_response_impl(int, Text, int, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  std::size_t on_body_impl(Text, Error&) override { return 0; }
  void on_finish_impl(Error&) override {}
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(boost::beast::http::field, Text, Text, Error&) override {}
#endif

  Message& message_;
  HeadRules head_{message_};
  std::size_t max_header_bytes_;
  std::size_t max_body_bytes_ = 0;
  Stage stage_ = Stage::request_line;

  std::size_t scanned_ = 0;     // of the unit in hand, so that dripped bytes are looked at once
  std::size_t line_start_ = 0;  // of the line that is being scanned
  std::size_t request_line_size_ = 0;
  std::size_t target_start_ = 0;
  std::size_t target_size_ = 0;
  std::size_t field_count_ = 0;
  std::uint64_t chunk_remaining_ = 0;
  std::uint64_t chunk_framing_ = 0;

  bool needs_memory_ = false;
  Fault problem_;
};

}  // namespace spillway::detail
