#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <set>
#include <vector>

#include "ledger.hpp"
#include "pool/dice.hpp"

namespace spillway::test {

// A stretch of random arrivals. Each task computes and then sleeps, for times that `spread` scales.
struct Phase {
  Duration length = std::chrono::seconds(20);
  double arrivals_per_second = 0;
  Duration cpu{};
  Duration sleep{};
  std::function<double(Dice&)> spread = [](Dice&) { return 1.0; };
};

struct PhaseReport {
  double goodput = 0;  // tasks a second that ended before their clients left
  Duration p99{};      // of those, from arrival to end
  std::size_t lost = 0;
  std::size_t overtakings = 0;
  double mean_limit = 0;
};

struct World {
  PoolOptions pool;
  double cores = 1;
  bool tasks_heed_stop = false;
  Duration patience = std::chrono::seconds(1);
  std::uint64_t seed = 1;
};

// The real Ledger and admission rules, with simulated time, clients and CPUs. Running tasks share the CPUs
// evenly. All of the pool's workers are there from the start.
class Simulation {
 public:
  explicit Simulation(const World& world) : world_(world), dice_(world.seed), ledger_({}, true) {
    // An automatic limit begins at twice this machine's CPUs, or max. So this begins at 2 on every machine.
    ledger_.change_settings(resolve(world.pool.with({.max = 2})), now_);
    ledger_.change_settings(resolve(world.pool), now_);
  }

  ~Simulation() {
    std::ignore = ledger_.interrupt_all(Cause::shut_down, now_);
    while (!computing_.empty()) finish(*computing_.begin()->second);
    while (!sleeping_.empty()) finish(*sleeping_.begin()->second);
  }

  PhaseReport run(const Phase& phase) {
    report_ = {};
    latencies_.clear();
    const Instant end = now_ + phase.length;
    const auto gap = [&] { return from_seconds(dice_.exponential() / phase.arrivals_per_second); };
    for (Instant arrival = now_ + gap(); now_ < end; serve_queue()) {
      const Instant computed = next_computed();
      const Instant slept = sleeping_.empty() ? never : sleeping_.begin()->first;
      const Instant leaves = clients_.empty() ? never : clients_.front()->submitted_at() + world_.patience;
      advance_to(std::min({arrival, computed, slept, leaves, ledger_.next_due(), end}));
      if (now_ == computed) {
        begin_sleep(*computing_.extract(computing_.begin()).value().second);
      } else if (now_ == slept) {
        finish(*sleeping_.begin()->second);
      } else if (now_ == leaves) {
        react_to(ledger_.interrupt(*clients_.front(), Cause::abandoned, now_));
        clients_.pop_front();
      } else if (now_ == arrival) {
        arrive(phase);
        arrival += gap();
      } else {
        react_to(ledger_.take_due(now_));
      }
    }
    std::ranges::sort(latencies_);
    if (!latencies_.empty()) report_.p99 = latencies_[latencies_.size() * 99 / 100];
    report_.goodput = static_cast<double>(latencies_.size()) / in_seconds(phase.length);
    report_.mean_limit /= in_seconds(phase.length);
    return report_;
  }

 private:
  struct Job final : Task {
    void run() override {}
    void settle(const Verdict& /*verdict*/) noexcept override {}

    std::uint64_t number = 0;
    double cpu_seconds = 0;
    Duration sleep{};
    double computed_at = 0;  // on the scale of `cpu_share_`
    Instant wakes_at;
  };

  static Duration from_seconds(double seconds) {
    return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
  }

  [[nodiscard]] detail::Load load() const { return ledger_.load(ledger_.settings().max); }
  [[nodiscard]] double speed() const {
    return world_.cores / std::max(world_.cores, static_cast<double>(computing_.size()));
  }
  [[nodiscard]] Instant next_computed() const {
    if (computing_.empty()) return never;
    return now_ + from_seconds(std::max(0.0, computing_.begin()->first - cpu_share_) / speed());
  }

  void advance_to(Instant time) {
    const double seconds = in_seconds(time - now_);
    now_ = time;
    cpu_share_ += seconds * speed();
    report_.mean_limit += seconds * static_cast<double>(load().limit);
  }

  void arrive(const Phase& phase) {
    if (admit(ledger_.settings(), load()) == detail::Destination::policy) {
      ++report_.lost;
      return;
    }
    const Ref<Job>& job = clients_.emplace_back(make_ref<Job>());
    const double scale = phase.spread(dice_);
    job->number = ++arrivals_;
    job->cpu_seconds = scale * in_seconds(phase.cpu);
    job->sleep = from_seconds(scale * in_seconds(phase.sleep));
    ledger_.enqueue(ledger_.open(job, now_));
  }

  void serve_queue() {
    while (load().queued > 0 && load().idle_worker_may_run()) {
      Job& job = static_cast<Job&>(ledger_.next_queued(now_));
      if (&job != &ledger_.oldest_queued()) ++report_.overtakings;
      ledger_.start_on_worker(job, now_);
      job.computed_at = cpu_share_ + job.cpu_seconds;
      computing_.emplace(job.computed_at, &job);
    }
  }

  void begin_sleep(Job& job) {
    job.wakes_at = now_ + job.sleep;
    sleeping_.emplace(job.wakes_at, &job);
  }

  void finish(Job& job) {
    computing_.erase({job.computed_at, &job});
    sleeping_.erase({job.wakes_at, &job});
    const detail::Notice notice = ledger_.finish(job, true, now_);
    if (notice.verdict.outcome == Outcome::completed) latencies_.push_back(now_ - job.submitted_at());
  }

  void react_to(const detail::Notice& notice) {
    if (!notice) return;
    ++report_.lost;
    if (notice.kind == detail::Notice::Kind::stop && world_.tasks_heed_stop) {
      finish(static_cast<Job&>(*notice.task));
    }
  }

  // Ties go by arrival and not by address, so that a seed always gives the same run.
  struct Earlier {
    template <class Entry>
    bool operator()(const Entry& left, const Entry& right) const {
      return std::pair(left.first, left.second->number) < std::pair(right.first, right.second->number);
    }
  };

  World world_;
  Dice dice_;
  detail::Ledger ledger_;
  Instant now_ = Instant{} + std::chrono::hours(1);
  std::uint64_t arrivals_ = 0;
  double cpu_share_ = 0;  // the CPU seconds that a task would have had, had it computed all along
  std::deque<Ref<Job>> clients_;
  std::set<std::pair<double, Job*>, Earlier> computing_;
  std::set<std::pair<Instant, Job*>, Earlier> sleeping_;
  PhaseReport report_;
  std::vector<Duration> latencies_;
};

}  // namespace spillway::test
