#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "exchange.hpp"
#include "http/outbox.hpp"
#include "http/reply_format.hpp"
#include "timeouts.hpp"
#include "transport.hpp"

namespace spillway::detail {

class RequestParser;

// HTTP/1.1 with one client, one request at a time. For its loop's thread, and callers keep a reference to it.
//
//   idle ──▶ receiving ──▶ received ──▶ working ──▶ streaming
//    ▲           │             │           │            │
//    └───────────┴─────────────┴───────────┴────────────┤
//                                                       ▼
//                              closed ◀── lingering ◀── closing
//
// Every request that is begun gets one reply. Reading goes on, up to a bound, to see the client leave.
// Each event updates the state and then calls advance(), which does whatever has become possible.
class Connection final : public Transport::Listener, public Timeouts::Entry {
 public:
  Connection(Loop& loop, std::unique_ptr<Transport> transport, const IpAddress& peer);
  ~Connection() override;

  void advance();
  // The caller owes an advance().
  void hear(const News& news);

  void open();
  void on_read(std::size_t count, bool broken) override;
  void on_written(std::size_t count) override;
  void on_reset() override;
  void prefetch() const override;
  void on_timeout();
  void on_resume();
  void on_drain();
  void on_drain_expired();
  // Closes an idle connection, unless a request turns out to have come.
  void retire();
  // The same, or else refuses an unfinished head and closes, to make room for another connection.
  void evict();
  void close();

  [[nodiscard]] bool is_open() const { return phase_ != Phase::closed; }
  [[nodiscard]] const IpAddress& peer() const { return peer_; }
  // How long the client has sent nothing, in the backlog too. Zero once it has sent a whole head.
  [[nodiscard]] Duration silence_before_request();

 private:
  enum class Phase : std::uint8_t {
    idle,
    receiving,
    received,
    working,
    streaming,
    closing,
    lingering,
    closed
  };
  // Of the client's side. One that has `perhaps_left` has either closed or half-closed, and is probed.
  enum class Client : std::uint8_t { sending, half_closed, perhaps_left, left, unreachable };

  // connection_requests.cpp. The steps are true if they got anywhere.
  bool take_request();
  bool begin_request();
  bool receive();
  void screen();
  bool dispatch();
  bool must_wait_for_loop();
  void refuse(Response response);
  void reply_as_made();
  void reply(Response response, Charge charge);
  Framing send_head(Response& response);
  bool may_stay();
  void end_exchange();

  // connection_streams.cpp
  void begin_stream();
  bool relay_stream();

  // connection.cpp
  bool probe();
  bool write();
  bool read();
  [[nodiscard]] std::size_t wanted_capacity();
  void lose(Client how);
  void finish();
  [[nodiscard]] bool has_task() const { return phase_ == Phase::working || phase_ == Phase::streaming; }

  // connection_clock.cpp
  void set_clock();
  [[nodiscard]] Wait current_wait() const;
  [[nodiscard]] bool awaits_bulk() const;
  [[nodiscard]] std::size_t rest_of_body() const;
  void note_declared(std::uint64_t body_bytes);
  void note_arrival(std::size_t count);
  void note_progress(std::size_t count);

  Ref<Connection> self_;  // while it is open
  Loop& loop_;
  std::unique_ptr<Transport> transport_;
  Buffer input_;
  Outbox outbox_;
  Ref<Exchange> exchange_;
  std::unique_ptr<RequestParser> parser_;  // while receiving
  IpAddress peer_;

  Instant reading_since_;
  Instant phase_began_at_;  // when the request's first byte was taken up, or lingering began
  std::uint64_t bytes_read_ = 0;
  std::uint64_t last_accepted_ = 0;   // in a drain: the end of the bytes that had come when it was noticed
  std::size_t progress_ = 0;          // since the clock was restarted
  std::size_t undelivered_ = 0;       // in the kernel, when the clock was restarted
  std::uint8_t fruitless_looks_ = 0;  // at a reader, since then

  Phase phase_ = Phase::idle;
  Client client_ = Client::sending;
  std::optional<Outcome> stream_outcome_;
  bool reading_ = false;
  bool writing_ = false;
  bool had_last_call_ = false;
  bool stream_has_bytes_ = false;
  bool input_was_filled_ = false;
  bool may_send_fast_ = false;
  bool restart_clock_ = true;
  bool flush_is_due_ = false;
  bool has_probed_ = false;
  bool is_held_ = false;
  bool stays_open_ = true;
  bool client_may_send_more_ = true;
};

}  // namespace spillway::detail
