#pragma once

#include <deque>

#include "net/connection.hpp"
#include "net/timeouts.hpp"

namespace spillway::detail {

// Chooses the connection that gives way when there is no room for a new one: an idle connection or an
// unfinished head of the client that holds most, and of those the one that has waited longest.
class Eviction {
 public:
  // Null if none can be spared just now.
  [[nodiscard]] Ref<Connection> next(const Timeouts& timeouts, Instant now);
  void clear() { chosen_.clear(); }

 private:
  struct Choice {
    Ref<Connection> connection;
    Instant since;  // if this changes, the connection has been used
  };

  void choose(const Timeouts& timeouts, Instant now);

  // A choice takes a look at every connection, so several are made at a time.
  std::deque<Choice> chosen_;
  Instant stale_at_;
};

}  // namespace spillway::detail
