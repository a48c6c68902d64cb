#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "fuzz/check.hpp"
#include "net/transport.hpp"

namespace spillway::fuzz {

// What stands in for a socket. Nothing moves on it until it is told to.
struct Wire {
  using Listener = detail::Transport::Listener;

  std::string_view to_server{};
  std::string to_client{};
  std::size_t window = 0;  // what a write may take at once
  bool has_finished = false;
  bool is_closed = false;
  bool is_broken = false;

  std::span<char> space{};
  detail::Transport::Parts parts{};
  Listener* listener = nullptr;
  bool is_reading = false;
  bool is_writing = false;
  bool has_told_of_reset = false;

  // Ends the read under way, if there is one. Once all is sent, that is the end of the input.
  bool deliver(std::size_t most) {
    if (is_closed || !std::exchange(is_reading, false)) return false;
    const std::size_t count = is_broken ? 0 : to_server.copy(space.data(), std::min(most, space.size()));
    to_server.remove_prefix(count);
    Ref(*listener)->on_read(count, is_broken);
    return true;
  }

  // Ends the write under way, if there is one.
  bool collect(std::size_t most) {
    if (is_closed || !std::exchange(is_writing, false)) return false;
    Ref(*listener)->on_written(take(most));
    return true;
  }

  bool tell_of_reset() {
    if (is_closed || !is_broken || is_reading || std::exchange(has_told_of_reset, true)) return false;
    Ref(*listener)->on_reset();
    return true;
  }

  std::size_t take(std::size_t most) {
    if (is_broken) return 0;
    const std::string_view first = parts[0].substr(0, most);
    const std::string_view second = parts[1].substr(0, most - first.size());
    to_client.append(first).append(second);
    return first.size() + second.size();
  }
};

class WireTransport final : public detail::Transport {
 public:
  explicit WireTransport(Wire& wire) : wire_(wire) {}

  bool open(Listener& listener) override {
    wire_.listener = &listener;
    return true;
  }

  void read(std::span<char> space) override {
    check(!wire_.is_reading && !wire_.is_closed && !space.empty(),
          "a read is alone, has room, and precedes close");
    wire_.space = space;
    wire_.is_reading = true;
  }

  std::optional<std::size_t> write(Parts parts) override {
    check(!wire_.is_writing && !wire_.is_closed && !wire_.has_finished,
          "a write is alone, and precedes the end");
    wire_.parts = parts;
    if (const std::size_t count = wire_.take(wire_.window); count > 0) {
      wire_.window -= count;
      return count;
    }
    wire_.is_writing = true;
    return std::nullopt;
  }

  void cancel_read() override { wire_.is_reading = false; }
  void acknowledge_now() override {}
  void keep_alive(Duration /*timeout*/) override {}
  std::size_t unread() override { return wire_.to_server.size(); }
  std::size_t undelivered() override { return 0; }
  Duration silence() override { return {}; }
  Duration silence_before_end() override { return {}; }
  void prepare_to_finish() override {}
  void finish_sending() override { wire_.has_finished = true; }
  void close() override { wire_.is_closed = true; }
  void abort() override { wire_.is_closed = true; }

 private:
  Wire& wire_;
};

}  // namespace spillway::fuzz
