#include "net/deferral.hpp"

#include "net/socket_option.hpp"

namespace spillway::detail {

void Deferral::note_accept() {
  if (accepted_++ == 0 && !is_on_) begin_period();
}

void Deferral::begin_period() {
  timer_.expires_after(period);
  timer_.async_wait([this, open_before = open_.load()](const ErrorCode& cancelled) {
    if (cancelled) return;
    const bool was_on = std::exchange(is_on_, is_worthwhile(std::exchange(accepted_, 0), open_before, open_));
    // Each time that it is wanted, since another loop may have turned it off.
    if (const int seconds = is_on_ ? 1 : 0; is_on_ || was_on) {
      set_option(listener_.native_handle(), IPPROTO_TCP, TCP_DEFER_ACCEPT, seconds);
    }
    if (is_on_) begin_period();
  });
}

}  // namespace spillway::detail
