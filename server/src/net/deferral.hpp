#pragma once

#include <atomic>
#include <cstddef>

#include "net/asio.hpp"

namespace spillway::detail {

// While connections come and go by the thousand, has the kernel keep each new one until its first bytes are
// there. That spares a wake-up, a quarter of what such a connection costs. It is not always on, because a
// client that sends nothing is then unknown to us for a second. For its loop's thread.
class Deferral {
 public:
  static constexpr std::chrono::milliseconds period{50};

  // After a period. A crowd that comes to stay does not count.
  static constexpr bool is_worthwhile(std::size_t accepted, std::size_t open_before, std::size_t open_now) {
    constexpr std::size_t least_in_a_period = 250;
    return accepted >= least_in_a_period && open_now < open_before + accepted / 2;
  }

  Deferral(ListeningSocket& listener, const std::atomic<std::size_t>& open_connections)
      : listener_(listener), open_(open_connections), timer_(listener.get_executor()) {}

  void note_accept();

 private:
  void begin_period();

  ListeningSocket& listener_;
  const std::atomic<std::size_t>& open_;
  Timer timer_;
  std::size_t accepted_ = 0;
  bool is_on_ = false;
};

}  // namespace spillway::detail
