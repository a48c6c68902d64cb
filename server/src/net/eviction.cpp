#include "net/eviction.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

// A connection that has been quiet for less than this is probably about to be used.
constexpr Duration least_quiet = 100ms;

struct Candidate {
  Connection* connection;
  std::size_t held = 0;  // by its client, once those that have waited longer are gone
};

bool can_be_spared(const Connection& connection) {
  return awaits_request(connection.wait) && connection.is_open();
}

// Those of the clients that hold most come first. Clients that hold less than half as many are left out.
std::vector<Candidate> rank_candidates(const Timeouts& timeouts) {
  std::map<std::uint64_t, std::size_t> held;
  std::size_t most_held = 0;
  std::vector<Candidate> candidates;
  timeouts.for_each([&](Timeouts::Entry& entry) {
    auto& connection = static_cast<Connection&>(entry);
    most_held = std::max(most_held, ++held[connection.peer().client_key()]);
    if (can_be_spared(connection)) candidates.push_back({&connection});
  });
  std::ranges::sort(candidates, {}, [](const Candidate& each) { return each.connection->since; });
  for (Candidate& each : candidates) each.held = held[each.connection->peer().client_key()]--;

  // To lose a head is to lose a request. So that is not done to a small client for the sake of a large one
  // whose connections are all at work.
  std::erase_if(candidates, [=](const Candidate& each) {
    return each.connection->wait == Wait::head && 2 * each.held < most_held;
  });
  std::ranges::sort(candidates, [](const Candidate& left, const Candidate& right) {
    return left.held != right.held ? left.held > right.held
                                   : left.connection->since < right.connection->since;
  });
  const std::size_t most = candidates.empty() ? 0 : candidates.front().held;
  std::erase_if(candidates, [=](const Candidate& each) { return 2 * each.held < most; });
  return candidates;
}

}  // namespace

Ref<Connection> Eviction::next(const Timeouts& timeouts, Instant now) {
  if (now >= stale_at_) choose(timeouts, now);
  while (!chosen_.empty()) {
    Choice choice = std::move(chosen_.front());
    chosen_.pop_front();
    if (!can_be_spared(*choice.connection) || choice.connection->since != choice.since) continue;
    if (chosen_.empty()) stale_at_ = now;
    return std::move(choice.connection);
  }
  return {};
}

void Eviction::choose(const Timeouts& timeouts, Instant now) {
  chosen_.clear();
  const std::size_t connections = timeouts.size();
  stale_at_ = now + 5us * static_cast<long>(connections);
  for (const Candidate& candidate : rank_candidates(timeouts)) {
    Connection& connection = *candidate.connection;
    if (timeouts.waited(connection, now) < least_quiet && connection.silence_before_request() < least_quiet)
      continue;
    chosen_.push_back({Ref(connection), connection.since});
    if (chosen_.size() > connections / 16) return;
  }
}

}  // namespace spillway::detail
