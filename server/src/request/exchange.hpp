#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <spillway/outcome.hpp>

#include "http/exchange_interface.hpp"
#include "net/event_loop.hpp"

namespace spillway::detail {

class Dispatcher;
class HandlerTask;
class Recorder;
class Site;
struct Route;

// What the exchanges of one event loop share.
struct ExchangeContext {
  EventLoop& loop;
  Site& site;
  Dispatcher& dispatcher;
  Recorder& recorder;
};

// One request, from its first byte to the end of its one reply, whatever the protocol.
//
//   receiving ──▶ running ──▶ streaming ──▶ replying ──▶ finished
//       └────────────┴─────────────────────────▲
//
// It goes to finished from any state when the connection closes. It is for the thread of its event loop. The
// handler runs in a HandlerTask, which may outlast the reply, and which reads only the const members and
// message(). While that task is in a pool, it alone may touch the message's body.
class Exchange final : public RequestListener {
 public:
  Exchange(const ExchangeContext& context, ReplyWriter& writer, const IpAddress& peer);
  ~Exchange() override;

  [[nodiscard]] Message& message() override { return message_; }
  [[nodiscard]] const Message& message() const { return message_; }
  [[nodiscard]] const IpAddress& peer() const { return peer_; }
  [[nodiscard]] std::string_view id() const { return id_; }
  [[nodiscard]] Site& site() const { return context_.site; }
  [[nodiscard]] EventLoop& loop() const { return context_.loop; }

  // For the site, once it has found the route.
  HandlerTask& make_task(const Route& route, std::vector<std::string> parameters);

  // The events of the task, which posts them to the loop. They may come in any state.
  void on_handler_done(const Verdict& verdict) noexcept;
  // The handler would have been stopped, but is past its point of no return.
  void on_handler_overdue() noexcept;
  // False if the stream is no longer wanted.
  [[nodiscard]] bool on_stream_began() noexcept;
  void on_stream_data() noexcept;

 private:
  enum class State : std::uint8_t { receiving, running, streaming, replying, finished };

  BodyRule on_head() override;
  void on_end() override;
  void on_error(Response reply) override { reply_with(std::move(reply)); }
  void on_client_left() override;
  bool on_drain() override;
  void on_finished(std::uint64_t body_bytes_sent, bool is_complete) override;

  // For an event that does not come from the session: has the session write, or fail if `action` throws.
  template <class Action>
  void write(Action action) noexcept;

  void set_deadline();
  void reply_with(Response reply);
  void reply_with_result();
  void send_reply(Body body);
  void record(const HandlerTask* task, std::uint64_t body_bytes_sent, bool is_complete);

  const ExchangeContext& context_;
  ReplyWriter& writer_;
  IpAddress peer_;
  std::string id_;
  Message message_;
  Ref<HandlerTask> task_;  // from routing until it is finished, which ends the cycle of references
  std::unique_ptr<Timer> grace_timer_;

  std::optional<Response> reply_;
  Charge reply_charge_;
  std::string reason_;
  Instant began_at_;
  Instant replied_at_;

  State state_ = State::receiving;
  bool has_client_left_ = false;
  bool is_stream_ = false;
  bool is_ended_by_drain_ = false;
};

}  // namespace spillway::detail
