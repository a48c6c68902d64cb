#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string_view>

#include <spillway/ref.hpp>
#include <spillway/response.hpp>

#include "http/body_channel.hpp"
#include "http/message.hpp"
#include "net/ip_address.hpp"

// The boundary between a session, which speaks one version of HTTP, and an exchange, which answers one
// request. All calls are made on the thread of the session's event loop.
namespace spillway::detail {

// A reply's body: bytes that are all there, or a channel that a handler is still writing to. Both stay valid
// until RequestListener::on_finished().
struct Body {
  std::string_view bytes{};
  BodyChannel* channel = nullptr;
  std::size_t charged = 0;  // what the memory budget gets back once the body has been sent
};

// The session's side, for one request.
class ReplyWriter {
 public:
  virtual ~ReplyWriter() = default;

  // Comes before any of the calls below, unless they are made within a call from the session.
  virtual void schedule_write() = 0;
  // Sends the one reply, with the status and headers of `head`. on_finished() may come before it returns.
  virtual void send(const Response& head, std::string_view request_id, const Body& body) = 0;
  // The body's channel, which was empty, has bytes to take.
  virtual void resume_body() = 0;
  // No more will be put into that channel. If the body is not complete, the client must be able to tell.
  virtual void end_body(bool is_complete) = 0;
  // Gives up on the request because of an exception.
  virtual void fail(const std::exception_ptr& error) noexcept = 0;
};

// The exchange's side. The usual order is on_head(), on_end(), a reply through the writer, on_finished().
class RequestListener : public RefCounted {
 public:
  struct BodyRule {
    std::size_t max_bytes;
    // If false, the reply is already decided, and the session may call on_end() without reading the body.
    bool is_wanted;
  };

  // The session fills it in: the head before on_head(), and the body before on_end().
  [[nodiscard]] virtual Message& message() = 0;
  virtual BodyRule on_head() = 0;
  virtual void on_end() = 0;
  // In place of on_end(): the request cannot be read to its end. The listener sends that reply at once.
  virtual void on_error(Response reply) = 0;
  // Nobody waits for the reply any more. It may come more than once, and a reply is still due.
  virtual void on_client_left() = 0;
  // The server is stopping. True if the reply is an endless stream, which is now being ended.
  virtual bool on_drain() = 0;
  // The last call: the reply has been sent, or the connection is closed. The writer is no longer valid.
  virtual void on_finished(std::uint64_t body_bytes_sent, bool is_complete) = 0;
};

class ExchangeFactory {
 public:
  virtual ~ExchangeFactory() = default;
  // The first byte of a request has come.
  virtual Ref<RequestListener> begin_exchange(ReplyWriter& writer, const IpAddress& peer) = 0;
};

}  // namespace spillway::detail
