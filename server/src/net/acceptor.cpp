#include "net/acceptor.hpp"

#include <poll.h>

#include <algorithm>

#include "net/tcp_transport.hpp"
#include "os/socket.hpp"

namespace spillway::detail {
namespace {

constexpr int most_accepts_in_a_turn = 64;
constexpr std::chrono::milliseconds retry_without_room(10);

void adopt_socket(const Acceptor::Shared& shared, IoLoop& io, int descriptor, const IpAddress& peer) {
  try {
    std::unique_ptr<Transport> transport = shared.tls
                                               ? shared.tls->secure(io.poller(), descriptor)
                                               : std::make_unique<TcpTransport>(io.poller(), descriptor);
    descriptor = -1;  // the transport closes it from now on
    io.loop().adopt(std::move(transport), peer);
  } catch (const std::bad_alloc&) {
    if (descriptor >= 0) close(descriptor);
    io.loop().forget_expected_connection();
  }
}

}  // namespace

Acceptor::Acceptor(Shared& shared, IoLoop& home, ListeningSocket listener)
    : shared_(shared), home_(home), listener_(std::move(listener)), retry_(home.executor()) {}

void Acceptor::accept() {
  if (!listener_.is_open() || home_.loop().is_paused()) return;
  const Result result = accept_several();
  if (std::exchange(is_waiting_, true)) return;

  const auto again = [this](const ErrorCode& cancelled) {
    if (cancelled) return;
    is_waiting_ = false;
    accept();
  };
  if (result == Result::no_room) {
    retry_.expires_after(retry_without_room);
    retry_.async_wait(again);
  } else {
    listener_.async_wait(ListeningSocket::wait_read, again);
  }
}

Acceptor::Result Acceptor::accept_several() try {
  Result result = Result::accepted;
  bool has_evicted = false;
  for (int count = 0; count < most_accepts_in_a_turn && result == Result::accepted; ++count) {
    result = accept_one(shared_.max_connections);
    if (result == Result::no_room && !somebody_waits()) result = Result::nobody_waits;
    if (result == Result::no_room && home_.loop().evict_one()) {
      result = Result::accepted;
      has_evicted = true;
    }
  }
  // Those just accepted may be next to give way, as soon as they have been read.
  if (result == Result::no_room && has_evicted) result = Result::accepted;
  if (result == Result::no_room) make_room();
  return result;
} catch (const std::bad_alloc&) {
  return Result::no_room;
}

// Asio's own accept would leave the descriptor open in any program that a handler starts.
Acceptor::Result Acceptor::accept_one(std::size_t max_connections) {
  std::atomic<std::size_t>& connections = shared_.port.connections;
  if (connections++ >= max_connections) {
    --connections;
    return Result::no_room;
  }
  IpAddress peer;
  const int descriptor = os::accept_socket(listener_.native_handle(), peer.any, sizeof peer);
  if (descriptor >= 0) {
    hand_over(descriptor, peer);
    return Result::accepted;
  }
  const int error = errno;
  --connections;
  const bool is_exhausted = error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
  return is_exhausted ? Result::no_room : Result::nobody_waits;
}

void Acceptor::hand_over(int descriptor, const IpAddress& peer) {
  IoLoop* lightest = &home_;
  for (const std::unique_ptr<IoLoop>& other : shared_.loops) {
    if (!other->loop().is_paused() && other->loop().size() < lightest->loop().size()) lightest = other.get();
  }
  lightest->loop().expect_connection();
  if (lightest == &home_) {
    adopt_socket(shared_, home_, descriptor, peer);
  } else {
    asio::post(lightest->executor(), [&shared = shared_, lightest, descriptor, peer] {
      adopt_socket(shared, *lightest, descriptor, peer);
    });
  }
}

// Other loops look at their own idle connections, since they see the same client waiting. If all are busy,
// the next reply gives up its place.
void Acceptor::make_room() {
  shared_.port.crowded = true;
  shared_.port.on_full();
}

bool Acceptor::somebody_waits() {
  pollfd listener{.fd = listener_.native_handle(), .events = POLLIN, .revents = 0};
  return poll(&listener, 1, 0) > 0;
}

void Acceptor::close() {
  for (int count = 0; count < SOMAXCONN; ++count) {
    if (accept_one(unbounded) != Result::accepted) break;
  }
  listener_.close();
  retry_.cancel();
}

}  // namespace spillway::detail
