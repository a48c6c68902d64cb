#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>

#include "net/ip_address.hpp"
#include "net/outbox.hpp"
#include "net/timeouts.hpp"
#include "net/transport.hpp"

namespace spillway::detail {

class EventLoop;

// What every protocol needs of a client's connection: it reads, writes an outbox, learns whether the client
// has left, keeps a timeout, and closes without losing a reply. A subclass supplies the protocol.
// It is for its loop's thread, and callers hold a reference to it.
//
//   open ──▶ closing ──▶ lingering ──▶ closed       (close() goes to closed from any state)
//
// Each event updates the state and then calls advance(), which does whatever has become possible.
class Connection : public Transport::Listener, public Timeouts::Entry {
 public:
  // Calls an event. An exception closes this connection, and does not reach the caller.
  template <std::derived_from<Connection> Self>
  void guard(void (Self::*event)()) noexcept {
    try {
      (static_cast<Self*>(this)->*event)();
    } catch (...) {
      on_exception(std::current_exception());
    }
  }

  // The events.
  void open();
  void advance();
  void on_timeout();
  void on_resume();
  virtual void on_drain() = 0;
  virtual void on_drain_expired() = 0;
  // Closes it to make room for another connection. This version is for one that is idle.
  virtual void evict() { close_if_unused(); }
  void close();

  [[nodiscard]] bool is_open() const { return state_ != State::closed; }
  [[nodiscard]] const IpAddress& peer() const { return peer_; }
  // How long the client has sent nothing, in the backlog too. Zero once it has sent a whole head.
  [[nodiscard]] Duration silence_before_request();
  // In both directions, since it was opened.
  [[nodiscard]] std::int64_t bytes_moved();

 protected:
  // What is known of the client's side. `perhaps_left` has either closed or half-closed.
  enum class Client : std::uint8_t { sending, half_closed, perhaps_left, left, unreachable };

  Connection(EventLoop& loop, std::unique_ptr<Transport> transport, const IpAddress& peer)
      : loop_(loop), transport_(std::move(transport)), peer_(peer) {}

  // Consumes input or adds output. It is called for as long as it, or a write, makes progress.
  virtual bool step() = 0;
  // Where the next read is to go. If it is empty, reading pauses until the next advance().
  virtual std::span<char> input_space() = 0;
  // That read has ended. The count may be 0.
  virtual void on_input(std::size_t count) = 0;
  // Whether the client may be waiting for an acknowledgement before it sends the rest of a request.
  [[nodiscard]] virtual bool has_partial_request() const = 0;
  // Whether the outbox may wait a moment, to share a write with what is about to be added.
  [[nodiscard]] virtual bool expects_more_output() const = 0;
  // What the protocol waits for while there is nothing to write.
  [[nodiscard]] virtual Wait awaited() const = 0;
  virtual void on_wait_began() = 0;
  // For Wait::head, body, memory and probe. The other timeouts are handled here.
  virtual void on_wait_expired() = 0;
  // The client's state has become `left` or `unreachable`. It may be called more than once.
  virtual void on_client_left() = 0;
  virtual void on_closed() = 0;

  [[nodiscard]] EventLoop& loop() const { return loop_; }
  [[nodiscard]] Transport& transport() const { return *transport_; }
  [[nodiscard]] Outbox& outbox() { return outbox_; }
  [[nodiscard]] const Outbox& outbox() const { return outbox_; }
  [[nodiscard]] Client client() const { return client_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  [[nodiscard]] std::uint64_t bytes_written() const { return bytes_written_; }
  // Whether a write waits for the client to read.
  [[nodiscard]] bool is_write_blocked() const { return is_writing_; }
  [[nodiscard]] bool is_closing() const { return state_ != State::open; }
  [[nodiscard]] bool is_held() const { return is_held_; }

  // True if the loop is paused. The connection then advances when the pause ends.
  bool hold_if_paused();
  // Each of these starts the time of the present wait anew.
  void note_request_began();
  void note_request_ended() { must_restart_timeout_ |= !is_writing_; }
  // Has the outbox written even if more output is expected.
  void flush() { must_flush_ = true; }
  // on_input() does not follow.
  void cancel_read();
  void set_client(Client state);
  // Closes once the outbox has been written. If the client may still be sending, it lingers first.
  void close_after_output(bool client_may_send_more);
  // Closes with a reset, and drops what has not been delivered.
  void abort();
  void on_exception(const std::exception_ptr& error) noexcept final;

 private:
  enum class State : std::uint8_t { open, closing, lingering, closed };

  void on_read(std::size_t count, bool broken) final;
  void on_written(std::size_t count) final;
  void on_reset() final;

  void read();
  bool write();
  [[nodiscard]] Client client_at_end_of_input();
  void finish_sending();
  void close_if_unused();

  [[nodiscard]] Wait current_wait() const;
  void update_timeout();
  void note_progress(std::size_t count);
  void check_reader();

  Ref<Connection> self_;  // while it is open
  EventLoop& loop_;
  std::unique_ptr<Transport> transport_;
  Outbox outbox_;
  IpAddress peer_;

  Instant reading_since_;
  Instant lingering_since_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_written_ = 0;
  std::size_t progress_ = 0;        // bytes moved since the timeout was restarted
  std::size_t undelivered_ = 0;     // bytes in the kernel at that time
  std::uint8_t failed_checks_ = 0;  // of a reader, since that time

  State state_ = State::open;
  Client client_ = Client::sending;
  bool is_reading_ = false;
  bool is_writing_ = false;
  bool is_held_ = false;
  bool must_flush_ = false;
  bool must_linger_ = false;
  bool must_restart_timeout_ = true;
  bool has_had_last_read_ = false;
};

}  // namespace spillway::detail
