#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

#include "http/message.hpp"
#include "telemetry/log.hpp"
#include "telemetry/request_record.hpp"

namespace spillway::detail {

// One loop's access log: a line of JSON for each reply, handed to the server's log in batches.
class AccessLog {
 public:
  explicit AccessLog(Log& log);
  ~AccessLog() { flush(); }
  AccessLog(const AccessLog&) = delete;
  AccessLog& operator=(const AccessLog&) = delete;

  // The client's own X-Request-Id if it is a plain word, or else a new one.
  [[nodiscard]] std::string id_for(const Message& message);

  // The line is written by flush(), or sooner if the batch is full.
  void record(const RequestRecord& request, Instant now);
  void flush();

 private:
  Log& log_;
  std::uint64_t next_id_;
  std::string lines_;
  std::time_t second_ = 0;
  std::string second_as_text_;
};

}  // namespace spillway::detail
