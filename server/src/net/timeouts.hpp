#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include <spillway/detail/intrusive_list.hpp>
#include <spillway/server_options.hpp>

namespace spillway::detail {

// What a connection is waiting for. Each has a fixed time allowed, and a connection has one at a time.
enum class Wait : std::uint8_t {
  handler,  // no limit here: the pool keeps the deadline
  first_request,
  next_request,
  last_read,  // to read what came just as an idle connection was to be closed
  head,
  body,
  memory,       // room in the budget, for more of a request
  reader,       // the client, to take a reply
  more_output,  // the next reply of a pipeline, to share a write with those that are ready
  probe,        // more of a stream, before we test whether its client has closed or only half-closed
  hang_up,      // the client, to stop sending after our last reply
};

// Whether no request has been accepted from the client yet, or since the last reply.
constexpr bool awaits_request(Wait wait) {
  return wait == Wait::first_request || wait == Wait::next_request || wait == Wait::head;
}

// The clocks of all of a loop's connections. Those that wait for the same thing run out in the order in which
// they began, so a list for each does what would take a heap, and idle connections cost no time at all.
class Timeouts {
 public:
  struct Entry : ListNode {
    Wait wait = Wait::handler;
    Instant since;
  };

  // No event tells that a reader has taken a little, so it is checked this often in each stall timeout.
  static constexpr int checks_of_a_reader = 4;

  explicit Timeouts(const ServerOptions& options);

  void add(Entry& entry) { list(entry.wait).push_back(entry); }
  void remove(Entry& entry) { list(entry.wait).remove(entry); }
  // Returns when it will run out.
  Instant restart(Entry& entry, Wait wait, Instant now);

  [[nodiscard]] bool any(Wait wait) const { return !lists_[static_cast<std::size_t>(wait)].empty(); }
  [[nodiscard]] Instant next_due() const;
  [[nodiscard]] Entry* overdue(Instant now) const;
  // Of an entry that awaits a request.
  [[nodiscard]] Duration waited(const Entry& entry, Instant now) const {
    return now - entry.since - paused_for_;
  }
  [[nodiscard]] std::size_t size() const;

  // While the loop starts no request, the time that clients take to send one does not count.
  void pause(Instant now) { paused_at_ = now; }
  void resume(Instant now) { paused_for_ += now - *std::exchange(paused_at_, std::nullopt); }

  // From now on, only a request that has begun is waited for.
  void drain(Instant now);

  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const auto& entries : lists_) entries.for_each(visit);
  }
  template <class Visitor>
  void for_each(Wait wait, Visitor visit) const {
    lists_[static_cast<std::size_t>(wait)].for_each(visit);
  }

 private:
  static constexpr std::size_t kinds = static_cast<std::size_t>(Wait::hang_up) + 1;

  IntrusiveList<Entry>& list(Wait wait) { return lists_[static_cast<std::size_t>(wait)]; }
  Duration& allowance(Wait wait) { return allowances_[static_cast<std::size_t>(wait)]; }
  [[nodiscard]] Instant due(const Entry& entry) const;
  [[nodiscard]] Entry* first_due() const;

  std::array<IntrusiveList<Entry>, kinds> lists_;
  std::array<Duration, kinds> allowances_{};
  std::optional<Instant> paused_at_;
  Duration paused_for_{};
  std::optional<Instant> drain_began_;
};

}  // namespace spillway::detail
