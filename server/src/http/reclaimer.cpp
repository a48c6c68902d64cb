#include "http/reclaimer.hpp"

#include <limits>
#include <tuple>
#include <utility>

#include "http/session.hpp"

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

Reclaimer::Reclaimer(EventLoop& loop, MemoryBudget& budget)
    : loop_(loop), budget_(budget), timer_(loop, [this] { run(loop_.timeouts(), loop_.now()); }) {}

Reclaimer::~Reclaimer() { budget_.change_waiting(waiting_, {}); }

void Reclaimer::run(const Timeouts& timeouts, Instant now) {
  timer_.set(now + long_interval);  // in case what follows runs out of memory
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
  timer_.set(may_have_holders || timeouts.any(Wait::memory) ? now + interval : never);
}

std::size_t Reclaimer::sample_holders(const Timeouts& timeouts, Instant now) {
  std::size_t looked_at = 0;
  std::map<const Session*, Holder> before = std::exchange(holders_, {});
  const auto sample = [&](Timeouts::Entry& entry) {
    ++looked_at;
    auto& session = static_cast<Session&>(entry);
    if (session.bytes_held() == 0) return;
    const Sample latest{now, session.bytes_moved()};
    holders_.insert(before.extract(&session));
    holders_.try_emplace(&session, session, latest).first->second.add(latest);
  };
  for (const Wait wait : waits_for_client) timeouts.for_each(wait, sample);
  return looked_at;
}

Reclaimer::Holder::Holder(Session& holder, const Sample& first)
    : session(holder), older(first), newer(first), last_move(first), latest(first) {}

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
  const double seconds_left = static_cast<double>(session->bytes_left()) / pace;
  return pace < prompt_bytes_a_second && seconds_left > soon_seconds ? seconds_left : 0;
}

// Those with furthest to go are first, so that among equally slow clients some still finish. But those that
// hold far less than the rest would free little. They are last, even behind one that has only just paused.
void Reclaimer::cut_off_slow_holders() {
  struct Suspect {
    Session* session;
    std::size_t held;
    double seconds_left;
  };
  std::vector<Suspect> suspects;
  std::size_t total = 0;
  for (const auto& [key, holder] : holders_) {
    const Suspect suspect{holder.session.get(), holder.session->bytes_held(), holder.seconds_left_if_slow()};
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
    each.session->guard(&Session::give_up_memory);
    holders_.erase(each.session);
  }
}

void Reclaimer::serve_waiters(const Timeouts& timeouts) {
  for (const Ref<Session>& waiter : count_waiters(timeouts)) waiter->guard(&Connection::advance);
  // Uploads that each hold a part of what they need would wait for each other.
  std::vector<Ref<Session>> waiters = count_waiters(timeouts);
  for (; waiters.size() > 1 && budget_.waiting().held > budget_.limit() / 2; waiters.pop_back()) {
    Session& last = *waiters.back();
    const MemoryBudget::Waiting freed{last.bytes_wanted(), last.bytes_held()};
    if (freed.held == 0) continue;
    last.guard(&Session::give_up_memory);
    budget_.change_waiting(freed, {});
    waiting_ = {waiting_.wanted - freed.wanted, waiting_.held - freed.held};
  }
}

// Tells the budget of them, and returns them with the nearest to its end first.
std::vector<Ref<Session>> Reclaimer::count_waiters(const Timeouts& timeouts) {
  std::vector<Ref<Session>> waiters;
  MemoryBudget::Waiting sum;
  timeouts.for_each(Wait::memory, [&](Timeouts::Entry& entry) {
    const Ref<Session>& waiter = waiters.emplace_back(static_cast<Session&>(entry));
    sum.wanted += waiter->bytes_wanted();
    sum.held += waiter->bytes_held();
  });
  budget_.change_waiting(waiting_, sum);
  waiting_ = sum;
  std::ranges::sort(waiters, {}, [](const Ref<Session>& waiter) { return waiter->bytes_left(); });
  return waiters;
}

}  // namespace spillway::detail
