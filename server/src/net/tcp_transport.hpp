#pragma once

#include <sys/socket.h>

#include "net/poller.hpp"
#include "net/transport.hpp"

namespace spillway::detail {

class TcpTransport : public Transport, Poller::Watcher {
 public:
  // Takes over a socket that does not block.
  TcpTransport(Poller& poller, int socket) : poller_(poller), socket_(socket) {}
  ~TcpTransport() override { TcpTransport::close(); }
  TcpTransport(const TcpTransport&) = delete;
  TcpTransport& operator=(const TcpTransport&) = delete;

  [[nodiscard]] bool open(Listener& listener) override;
  void read(std::span<char> space) final;
  void cancel_read() final { reading_.reset(); }
  std::optional<std::size_t> write(Parts parts) final;
  void acknowledge_now() final;
  void keep_alive(Duration timeout) final;
  [[nodiscard]] std::size_t unread() override;
  [[nodiscard]] std::size_t undelivered() final;
  [[nodiscard]] Duration silence() final;
  [[nodiscard]] Duration silence_before_end() final;
  void prepare_to_finish() final { is_finishing_ = true; }
  void finish_sending() override;
  void close() override;
  void abort() final;

 protected:
  // A count of bytes; 0 for the end or a failure; nothing if it has to wait.
  using Attempt = std::optional<std::size_t>;

  // On the socket itself.
  Attempt receive(std::span<char> space);
  Attempt transmit(Parts parts);

  // For the listener. TLS puts itself in between.
  [[nodiscard]] virtual bool is_worth_reading() const { return may_have_input_; }
  virtual Attempt try_read(std::span<char> space) { return receive(space); }
  virtual Attempt try_write(Parts parts) { return transmit(parts); }

  [[nodiscard]] bool is_open() const { return socket_ >= 0; }
  [[nodiscard]] bool is_broken() const { return is_broken_; }
  void mark_broken() { is_broken_ = true; }

 private:
  void prefetch() const final;
  void on_ready(const os::SocketEvent& event) final;
  void proceed();
  void call_listener();
  void proceed_soon();
  Attempt attempt_from(ssize_t result);

  Poller& poller_;
  Listener* listener_ = nullptr;
  int socket_;

  bool is_finishing_ = false;
  bool may_have_input_ = false;
  bool short_read_takes_all_ = true;
  bool is_broken_ = false;
  bool owes_reset_ = false;
  bool will_proceed_ = false;

  // What is under way.
  std::optional<std::span<char>> reading_;
  std::optional<Parts> writing_;
};

}  // namespace spillway::detail
