#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "net/io_loop.hpp"
#include "net/tls.hpp"

namespace spillway::detail {

// One loop's share in a listening socket. Every loop that is not paused accepts, and passes a connection on
// if another has fewer. For its loop's thread.
class Acceptor {
 public:
  struct Shared {
    PortState& port;
    std::size_t max_connections;
    std::unique_ptr<TlsContext> tls;
    std::vector<std::unique_ptr<IoLoop>> loops;
  };

  Acceptor(Shared& shared, IoLoop& home, ListeningSocket listener);

  // Accepts who is waiting, and from then on those who come.
  void accept();
  // Takes in those who are already waiting, since they may have sent their requests.
  void close();

 private:
  enum class Result : std::uint8_t { accepted, nobody_waits, no_room };

  Result accept_several();
  Result accept_one(std::size_t max_connections);
  void hand_over(int descriptor, const IpAddress& peer);
  void make_room();
  [[nodiscard]] bool somebody_waits();

  Shared& shared_;
  IoLoop& home_;
  ListeningSocket listener_;
  AsioTimer retry_;
  bool is_waiting_ = false;
};

}  // namespace spillway::detail
