#include "net/timeouts.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

constexpr bool is_idle(Wait wait) { return wait == Wait::first_request || wait == Wait::next_request; }

// Long enough for the loop to read a request that is already on its way.
constexpr Duration idle_while_draining = 50ms;

}  // namespace

Timeouts::Timeouts(const ServerOptions& options) {
  const auto [shorter, longer] = std::minmax(options.header_timeout, options.idle_timeout);
  allowance(Wait::first_request) = shorter > 0s ? shorter : longer;
  allowance(Wait::next_request) = options.idle_timeout;
  allowance(Wait::last_read) = 250ms;
  allowance(Wait::head) = options.header_timeout;
  allowance(Wait::body) = options.stall_timeout;
  allowance(Wait::memory) = 2s;
  allowance(Wait::reader) = options.stall_timeout / checks_of_a_reader;
  allowance(Wait::more_output) = 800us;  // with a timer that fires a little late, still within 1 ms
  allowance(Wait::probe) = 200ms;
  allowance(Wait::hang_up) = 2s;
}

// While a request is awaited, `since` is on a clock that stands still during a pause.
Instant Timeouts::restart(Entry& entry, Wait wait, Instant now) {
  remove(entry);
  entry.wait = wait;
  entry.since = awaits_request(wait) ? paused_at_.value_or(now) - paused_for_ : now;
  add(entry);
  return due(entry);
}

Instant Timeouts::due(const Entry& entry) const {
  const Duration allowed = allowances_[static_cast<std::size_t>(entry.wait)];
  if (!awaits_request(entry.wait)) return expiry(entry.since, allowed);
  const Instant since = entry.since + paused_for_;
  if (drain_began_ && is_idle(entry.wait)) return *drain_began_ + idle_while_draining;
  return paused_at_ ? never : expiry(since, allowed);
}

Timeouts::Entry* Timeouts::first_due() const {
  Entry* first = nullptr;
  for (const auto& entries : lists_) {
    if (!entries.empty() && (first == nullptr || due(entries.front()) < due(*first))) {
      first = &entries.front();
    }
  }
  return first;
}

Instant Timeouts::next_due() const {
  const Entry* first = first_due();
  return first != nullptr ? due(*first) : never;
}

Timeouts::Entry* Timeouts::overdue(Instant now) const { return next_due() <= now ? first_due() : nullptr; }

std::size_t Timeouts::size() const {
  std::size_t total = 0;
  for (const auto& entries : lists_) total += entries.size();
  return total;
}

void Timeouts::drain(Instant now) {
  drain_began_ = now;
  allowance(Wait::hang_up) = 250ms;
}

}  // namespace spillway::detail
