#pragma once

#include <cstdint>
#include <memory>

#include "http/session.hpp"
#include "http1/stream_encoder.hpp"

namespace spillway::detail {

class RequestParser;

// HTTP/1.0 and 1.1 with one client, one request at a time. It turns bytes into the events of a request, and
// a reply into bytes.
//
//   idle ──▶ receiving ──▶ received ──▶ waiting ──▶ sending or streaming ──▶ idle
//
// A request that is refused skips ahead to its reply. Reading goes on meanwhile, up to a bound, to see the
// client leave.
class Http1Session final : public Session, ReplyWriter {
 public:
  Http1Session(const SessionContext& context, std::unique_ptr<Transport> transport, const IpAddress& peer);
  ~Http1Session() override;

  void on_drain() override;
  void on_drain_expired() override;
  void evict() override;

  [[nodiscard]] std::size_t bytes_held() const override;
  [[nodiscard]] std::size_t bytes_wanted() const override { return bytes_wanted_; }
  [[nodiscard]] std::size_t bytes_left() const override;
  void give_up_memory() override;

 private:
  enum class Phase : std::uint8_t { idle, receiving, received, waiting, sending, streaming };
  enum class BodyEnd : std::uint8_t { not_yet, complete, cut_short };

  // The state of a reply that is sent while it is made.
  struct Streaming {
    StreamEncoder encoder{};
    BodyEnd end = BodyEnd::not_yet;
    bool has_bytes = false;
    bool has_probed = false;  // since its last bytes
  };

  void prefetch() const override;
  bool step() override;
  std::span<char> input_space() override;
  void on_input(std::size_t count) override;
  [[nodiscard]] bool has_partial_request() const override;
  [[nodiscard]] bool expects_more_output() const override;
  [[nodiscard]] Wait awaited() const override;
  void on_wait_expired() override;
  void on_client_left() override;
  void on_closed() override;

  void schedule_write() override;
  void send(const Response& head, std::string_view request_id, const Body& body) override;
  void resume_body() override { stream_.has_bytes = true; }
  void end_body(bool is_complete) override;
  void fail(const std::exception_ptr& error) noexcept override { on_exception(error); }

  // session_requests.cpp. A step returns true if it has made progress.
  bool begin_request();
  bool receive();
  void accept_head();
  bool hand_over();
  void stop_receiving();
  void refuse(Response reply);
  [[nodiscard]] std::size_t wanted_capacity() const;

  // session_replies.cpp
  Framing write_head(const Response& head, std::string_view request_id);
  bool may_keep_open();
  void close_unless_kept();
  bool probe_while_waiting();
  void begin_stream(const Response& head);
  bool relay_stream();
  bool end_stream();
  void probe_stream();
  void finish_sending_body();
  void finish_exchange(std::uint64_t body_bytes_sent, bool is_complete);

  Buffer input_;
  Ref<RequestListener> exchange_;          // in any phase but idle
  std::unique_ptr<RequestParser> parser_;  // while receiving
  Body body_;                              // while sending or streaming

  Instant request_began_at_;         // of the latest request
  std::uint64_t body_position_ = 0;  // sending: bytes_written() at its start; streaming: its size so far
  std::uint64_t last_accepted_ = 0;  // in a drain: the end of the bytes that had come when it was noticed
  std::size_t bytes_wanted_ = 0;

  Phase phase_ = Phase::idle;
  Streaming stream_;
  bool input_was_filled_ = false;
  bool is_body_wanted_ = true;
  bool has_sent_first_byte_ = false;  // of the next reply, as a probe
  bool keeps_open_ = true;
  bool client_may_send_more_ = true;
};

}  // namespace spillway::detail
