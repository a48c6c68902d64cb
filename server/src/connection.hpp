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

  // Calls one of the members below. An exception closes this connection, and does not reach the caller.
  template <class... Arguments>
  void guard(void (Connection::*event)(const Arguments&...), const Arguments&... arguments) noexcept {
    try {
      (this->*event)(arguments...);
    } catch (...) {
      on_exception(std::current_exception());
    }
  }

  void advance();
  // The caller owes an advance().
  void hear(const News& news);

  void open();
  void on_read(std::size_t count, bool broken) override;
  void on_written(std::size_t count) override;
  void on_reset() override;
  void on_exception(const std::exception_ptr& error) noexcept override;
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

  // connection_memory.cpp: for the Reclaimer, while it waits for its client or for memory.
  [[nodiscard]] std::size_t bytes_held() const;
  [[nodiscard]] std::size_t bytes_wanted() const { return bytes_wanted_; }
  // In both directions, since it was opened.
  [[nodiscard]] std::int64_t bytes_moved();
  // Of the request or the reply that is under way. It is a guess if the length is not known.
  [[nodiscard]] std::size_t bytes_left() const;
  // Frees what it holds, by refusing the request or cutting the reply short.
  void give_up_memory();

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

  // A large reply, until it has been sent. Its body may be borrowed from the request's.
  struct Delivery {
    Ref<Exchange> exchange;
    const Response response;
    Charge charge;
    std::size_t request_bytes;     // that the budget is charged for the request's body meanwhile
    std::uint64_t body_starts_at;  // as bytes_written_ counts
  };

  // The state of a reply that is sent while it is made.
  struct Streaming {
    std::optional<Outcome> outcome;
    bool has_bytes = false;
    bool is_endless = false;
    bool is_ended_by_drain = false;
    bool is_event_stream = false;
    bool is_at_line_start = true;
    bool has_probed = false;  // since its last bytes
  };

  // connection_requests.cpp. The steps are true if they got anywhere.
  bool take_request();
  bool begin_request();
  bool receive();
  void screen();
  bool dispatch();
  bool must_wait_for_loop();
  void refuse(Response response);
  void reply_as_made();
  void reply(Response response, Charge charge, std::size_t request_bytes = 0);
  Framing send_head(Response& response);
  bool may_stay();
  void end_exchange();
  void end_delivery();

  // connection_streams.cpp
  void begin_stream();
  bool relay_stream();
  bool end_stream();
  void record_stream(bool is_complete);
  [[nodiscard]] bool stream_needs_probe() const;
  void probe_stream();

  // connection.cpp
  bool probe();
  bool write();
  void read();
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
  std::unique_ptr<Delivery> delivery_;
  std::unique_ptr<RequestParser> parser_;  // while receiving
  IpAddress peer_;

  Instant reading_since_;
  Instant phase_began_at_;  // when the request's first byte was taken up, or lingering began
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_written_ = 0;
  std::size_t bytes_wanted_ = 0;      // of the budget, before more of the request can be taken
  std::uint64_t last_accepted_ = 0;   // in a drain: the end of the bytes that had come when it was noticed
  std::size_t progress_ = 0;          // since the clock was restarted
  std::size_t undelivered_ = 0;       // in the kernel, when the clock was restarted
  std::uint8_t fruitless_looks_ = 0;  // at a reader, since then

  Phase phase_ = Phase::idle;
  Client client_ = Client::sending;
  Streaming stream_;
  bool reading_ = false;
  bool writing_ = false;
  bool had_last_call_ = false;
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
