#pragma once

#include <string>
#include <string_view>

#include "http1/reply_format.hpp"

namespace spillway::detail {

// Frames a body whose length is not known in advance: in chunks, or for HTTP/1.0 as it is.
class StreamEncoder {
 public:
  StreamEncoder() = default;
  StreamEncoder(bool is_chunked, std::string_view content_type)
      : is_chunked_(is_chunked), is_event_stream_(content_type.starts_with("text/event-stream")) {}

  // If not, only an orderly close tells the client that the body is complete.
  [[nodiscard]] bool is_chunked() const { return is_chunked_; }

  // `bytes` is not empty.
  void append(std::string& out, std::string_view bytes) {
    if (is_chunked_) {
      append_chunk(out, bytes);
    } else {
      out += bytes;
    }
    is_at_line_start_ = bytes.ends_with('\n');
  }

  // Appends bytes that leave the body's meaning as it is: a leading zero for the next chunk's size, or an
  // empty comment among events. False if there are none.
  bool append_padding(std::string& out) const {
    if (!is_chunked_ && !(is_event_stream_ && is_at_line_start_)) return false;
    out += is_chunked_ ? "0" : ":\n";
    return true;
  }

  void append_end(std::string& out) const {
    if (is_chunked_) out += last_chunk;
  }

 private:
  bool is_chunked_ = false;
  bool is_event_stream_ = false;
  bool is_at_line_start_ = true;
};

}  // namespace spillway::detail
