#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <spillway/task.hpp>

#include "http/message.hpp"
#include "ip_address.hpp"
#include "router.hpp"
#include "stream_channel.hpp"

namespace spillway::detail {

class Connection;
class Loop;
class Site;

// What a pool's thread has to tell the connection about its exchange.
struct News {
  enum class Kind : std::uint8_t { ended, overdue, stream_began, stream_has_bytes };

  Kind kind = Kind::ended;
  // Of `ended`, which comes twice if the handler was told to stop: at once, and at its end.
  Verdict verdict{};
};

// What the log and the metrics are told of a reply, once it has been sent or cut short.
struct ReplyRecord {
  int status = 0;
  bool is_complete = true;
  std::string reason{};
  std::uint64_t bytes = 0;  // of the body, that were sent
  Instant began{};          // with the request's first byte
  Instant head_at{};
  Instant made_at{};  // for a stream, that is its end
};

// One request and its reply, as a task for a pool.
//
// The loop's thread fills it in. While a pool has it, the worker owns the body, `response` and
// `reply_charge`, the loop's thread owns `connection`, `record` and `is_overdue`, and nobody changes the
// rest.
class Exchange final : public Task {
 public:
  Exchange(Loop& loop, Connection& asker, const IpAddress& address);

  // Sets the deadline. Just before it is offered.
  void start_clock(Instant now);

  void run() override;
  void settle(const Verdict& verdict) noexcept override;
  void on_stop(Cause cause) noexcept override;
  void on_stop_withheld(Cause cause) noexcept override;
  bool keep_error(const std::exception_ptr& /*error*/) noexcept override { return error_needs_no_report_; }
  [[nodiscard]] std::string_view label() const noexcept override { return route->label; }

  [[nodiscard]] const Site& site() const;
  [[nodiscard]] bool pass_point_of_no_return();

  // For a route with no pool.
  void run_here() noexcept;

  Connection* connection;  // null once it has had its reply, or is closed
  IpAddress peer;
  std::string id;
  Message message;
  Request request{*this};

  const Route* route = nullptr;
  std::vector<std::string> parameters;
  std::optional<Duration> patience;  // the client's own

  std::optional<Response> response;
  Charge reply_charge;
  std::unique_ptr<StreamChannel> channel;
  ReplyRecord record;
  bool is_overdue = false;  // it would have been stopped, but is past its point of no return

 private:
  void wait_out_overdraft();
  void note_memory(std::size_t bytes) const;
  void call_handler();
  void charge_for_reply();
  void produce_stream();

  Loop& loop_;
  bool error_needs_no_report_ = false;
  std::atomic<bool> is_past_no_return_ = false;
};

}  // namespace spillway::detail
