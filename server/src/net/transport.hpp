#pragma once

#include <array>
#include <cstddef>
#include <exception>
#include <optional>
#include <span>
#include <string_view>

#include <spillway/clock.hpp>
#include <spillway/ref.hpp>

namespace spillway::detail {

// Bytes, plain or encrypted, with at most one read and one write under way. For its loop's thread.
class Transport {
 public:
  using Parts = std::array<std::string_view, 2>;

  // The transport's owner. It is never called from within a call to the transport, nor after close().
  class Listener : public RefCounted {
   public:
    // A count of 0 is the end of the input: orderly, or `broken` as by a reset.
    virtual void on_read(std::size_t count, bool broken) = 0;
    // A count of 0 is a failure.
    virtual void on_written(std::size_t count) = 0;
    // When no read is under way to tell of it. It also comes once both sides have finished.
    virtual void on_reset() = 0;
    // One of those threw, or the transport did.
    virtual void on_exception(const std::exception_ptr& error) noexcept = 0;
    // One of those is about to be called.
    virtual void prefetch() const = 0;
  };

  virtual ~Transport() = default;

  // Comes first. False if the system has no room, and then only close() may follow.
  [[nodiscard]] virtual bool open(Listener& listener) = 0;

  virtual void read(std::span<char> space) = 0;
  // The space is no longer used, and on_read() does not follow.
  virtual void cancel_read() = 0;
  // Says how many bytes went at once. If none did, on_written() will follow.
  virtual std::optional<std::size_t> write(Parts parts) = 0;
  // Acknowledges what has come now, and not with the reply: a client may hold back the rest until then.
  virtual void acknowledge_now() = 0;
  // From now on, the connection breaks if the peer's system stops answering for a little longer than that,
  // even while nothing is sent.
  virtual void keep_alive(Duration timeout) = 0;

  // What the kernel holds in each direction.
  [[nodiscard]] virtual std::size_t unread() = 0;
  [[nodiscard]] virtual std::size_t undelivered() = 0;
  // How long ago the last byte came, or else the connection was made.
  [[nodiscard]] virtual Duration silence() = 0;
  // At the end of the input: how long after the last byte it came. Zero if the kernel cannot tell.
  [[nodiscard]] virtual Duration silence_before_end() = 0;

  // Lets the last bytes wait for finish_sending(), and share its packet.
  virtual void prepare_to_finish() = 0;
  // Tells the client that nothing more will come. Reading goes on.
  virtual void finish_sending() = 0;
  // What was written is still delivered.
  virtual void close() = 0;
  // What is not yet delivered is dropped, and the client gets a reset.
  virtual void abort() = 0;
};

}  // namespace spillway::detail
