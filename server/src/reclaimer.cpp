#include "reclaimer.hpp"

#include <limits>
#include <tuple>
#include <utility>

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

// Long enough for TCP to resend a packet or two.
constexpr Duration time_to_judge = 500ms;
// A holder is slow if it moves less than this, and will not have finished soon either.
constexpr double prompt_bytes_a_second = 1 << 20;
constexpr double soon_seconds = 2;
constexpr std::int64_t least_movement = 1024;

}  // namespace

void Reclaimer::run(const Timeouts& timeouts, Instant now) {
  count_waiters(timeouts);
  // Sampling begins early, so that the slow are known by the time that the budget is short.
  std::size_t looked_at = 0;
  if (budget_.is_short() || budget_.used() > budget_.limit() / 2) {
    looked_at = sample_holders(timeouts, now);
    if (budget_.is_short()) cut_off_slow_holders();
  } else {
    holders_.clear();
  }
  serve_waiters(timeouts);

  const bool is_urgent = budget_.is_short() || timeouts.any(Wait::memory);
  const bool may_have_holders = !holders_.empty() || std::ranges::any_of(waits_for_client, [&](Wait wait) {
    return timeouts.any(wait);
  });
  const Duration interval =
      (is_urgent ? short_interval : long_interval) + 20us * static_cast<long>(looked_at);
  due_ = may_have_holders || timeouts.any(Wait::memory) ? now + interval : never;
}

void Reclaimer::clear() {
  holders_.clear();
  budget_.change_waiting(std::exchange(waiting_, {}), {});
}

std::size_t Reclaimer::sample_holders(const Timeouts& timeouts, Instant now) {
  std::size_t looked_at = 0;
  std::map<const Connection*, Holder> before = std::exchange(holders_, {});
  const auto sample = [&](Timeouts::Entry& entry) {
    ++looked_at;
    auto& connection = static_cast<Connection&>(entry);
    if (connection.bytes_held() == 0) return;
    const Sample latest{now, connection.bytes_moved()};
    holders_.insert(before.extract(&connection));
    holders_.try_emplace(&connection, connection, latest).first->second.add(latest);
  };
  for (const Wait wait : waits_for_client) timeouts.for_each(wait, sample);
  return looked_at;
}

void Reclaimer::Holder::add(const Sample& sample) {
  latest = sample;
  if (sample.moved - last_move.moved >= least_movement) last_move = sample;
  if (sample.at - newer.at >= time_to_judge) older = std::exchange(newer, sample);
}

double Reclaimer::Holder::seconds_left_if_slow() const {
  if (latest.at - last_move.at >= time_to_judge) return std::numeric_limits<double>::infinity();
  if (latest.at - older.at < time_to_judge) return 0;
  const double pace = static_cast<double>(std::max(latest.moved - older.moved, least_movement)) /
                      in_seconds(latest.at - older.at);
  const double seconds_left = static_cast<double>(connection->bytes_left()) / pace;
  return pace < prompt_bytes_a_second && seconds_left > soon_seconds ? seconds_left : 0;
}

// Those with furthest to go are first, so that among equally slow clients some still finish. But those that
// hold far less than the rest would free little. They are last, even behind one that has only just paused.
void Reclaimer::cut_off_slow_holders() {
  struct Suspect {
    Connection* connection;
    std::size_t held;
    double seconds_left;
  };
  std::vector<Suspect> suspects;
  std::size_t total = 0;
  for (const auto& [key, holder] : holders_) {
    const Suspect suspect{holder.connection.get(), holder.connection->bytes_held(),
                          holder.seconds_left_if_slow()};
    if (suspect.seconds_left == 0 && holder.last_move.at == holder.latest.at) continue;
    suspects.push_back(suspect);
    total += suspect.held;
  }
  std::ranges::sort(suspects, std::greater(), [&](const Suspect& each) {
    return std::tuple(2 * each.held * suspects.size() >= total, each.seconds_left, each.held);
  });
  // One reply may be larger than the whole budget, and does no harm while nobody waits.
  if (!suspects.empty() && budget_.waiting().wanted == 0) suspects.pop_back();
  for (const Suspect& each : suspects) {
    if (!budget_.is_short() || each.seconds_left == 0) return;
    each.connection->guard(&Connection::give_up_memory);
    holders_.erase(each.connection);
  }
}

void Reclaimer::serve_waiters(const Timeouts& timeouts) {
  for (const Ref<Connection>& waiter : count_waiters(timeouts)) waiter->guard(&Connection::advance);
  // Uploads that each hold a part of what they need would wait for each other.
  std::vector<Ref<Connection>> waiters = count_waiters(timeouts);
  for (; waiters.size() > 1 && budget_.waiting().held > budget_.limit() / 2; waiters.pop_back()) {
    Connection& last = *waiters.back();
    const MemoryBudget::Waiting freed{last.bytes_wanted(), last.bytes_held()};
    if (freed.held == 0) continue;
    last.guard(&Connection::give_up_memory);
    budget_.change_waiting(freed, {});
    waiting_ = {waiting_.wanted - freed.wanted, waiting_.held - freed.held};
  }
}

// Tells the budget of them, and returns them with the nearest to its end first.
std::vector<Ref<Connection>> Reclaimer::count_waiters(const Timeouts& timeouts) {
  std::vector<Ref<Connection>> waiters;
  MemoryBudget::Waiting sum;
  timeouts.for_each(Wait::memory, [&](Timeouts::Entry& entry) {
    const Ref<Connection>& waiter = waiters.emplace_back(static_cast<Connection&>(entry));
    sum.wanted += waiter->bytes_wanted();
    sum.held += waiter->bytes_held();
  });
  budget_.change_waiting(waiting_, sum);
  waiting_ = sum;
  std::ranges::sort(waiters, {}, [](const Ref<Connection>& waiter) { return waiter->bytes_left(); });
  return waiters;
}

}  // namespace spillway::detail
