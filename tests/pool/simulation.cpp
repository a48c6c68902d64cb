#include "pool/simulation.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "current_task.hpp"
#include "ledger.hpp"

namespace spillway::test {
namespace {

using namespace std::chrono_literals;
using detail::Scheduler;

constexpr Instant epoch = Instant{} + 1h;
constexpr Duration overhead = 10us;  // of each task, and of each retry
constexpr Duration db_timeout = 2s;

struct Job;

struct DbClaim : detail::Ticket {
  Job* job = nullptr;
};

struct Job final : Task {
  enum class Stage : std::uint8_t { queued, cpu, remote, sleep, db_wait, db, ended };

  Job() {
    const detail::CurrentTask current(*this);
    ticket = detail::CurrentTask::ticket();
  }

  void run() override {}
  void settle(const Verdict& /*verdict*/) noexcept override {}

  std::size_t call = 0;
  std::uint64_t number = 0;
  Work work;
  Stage stage = Stage::queued;
  bool has_outcome = false;
  bool was_stopped = false;
  double done_at = 0;  // on the scale of the Processor that it uses
  detail::CpuTimes times;
  DbClaim claim;
  detail::Ticket* ticket;  // its own, as a Downstream sees it
};

// Some equal units, which are divided evenly among the jobs that use them.
class Processor {
 public:
  explicit Processor(std::size_t units) : units_(static_cast<double>(units)) {}

  void add(Job& job, Duration need) {
    job.done_at = progress_ + in_seconds(need);
    jobs_.emplace(std::pair(job.done_at, job.number), &job);
  }
  // Returns what the job still needed.
  Duration remove(const Job& job) {
    jobs_.erase({job.done_at, job.number});
    return from_seconds(job.done_at - progress_);
  }
  void advance(Duration time) { progress_ += in_seconds(time) * speed(); }

  [[nodiscard]] Job& first() const { return *jobs_.begin()->second; }
  [[nodiscard]] Instant first_done(Instant now) const {
    return jobs_.empty() ? never : now + from_seconds((first().done_at - progress_) / speed());
  }

 private:
  static Duration from_seconds(double seconds) {
    return std::chrono::ceil<Duration>(std::chrono::duration<double>(std::max(seconds, 0.0)));
  }
  [[nodiscard]] double speed() const { return units_ / std::max(units_, static_cast<double>(jobs_.size())); }

  double units_;
  double progress_ = 0;  // the seconds that a job would have had, had it been here all along
  std::map<std::pair<double, std::uint64_t>, Job*> jobs_;
};

class Simulation {
 public:
  Simulation(const World& world, std::span<const Call> calls)
      : ledger_(settings_of(world), true, [cpus = world.cpus] { return cpus; }),
        cpus_(world.cpus),
        db_places_(world.db_places) {
    db_.start_keeping_time(now_);
    db_.configure({.capacity = db_places_, .order = ledger_.settings().order});
    for (const Call& call : calls) schedule(call);
  }

  std::vector<CallOutcome> run() && {
    while (!events_.empty() || !ledger_.empty()) {
      const Instant computed = cpus_.first_done(now_);
      const Instant answered = remote_.first_done(now_);
      const Instant event = events_.empty() ? never : events_.begin()->first;
      const Instant next = std::max(now_, std::min({computed, answered, event, ledger_.next_due()}));
      cpus_.advance(next - now_);
      remote_.advance(next - now_);
      now_ = next;
      if (now_ == computed) {
        proceed(cpus_.first());
      } else if (now_ == answered) {
        proceed(remote_.first());
      } else if (now_ == event) {
        events_.extract(events_.begin()).mapped()();
      } else {
        deliver(ledger_.take_due(now_));
      }
      serve_queue();
    }
    return std::move(outcomes_);
  }

 private:
  using Stage = Job::Stage;

  static PoolSettings settings_of(const World& world) {
    const PoolOptions defaults{.limit = Limit::automatic, .queue_timeout = 5s, .request_timeout = 30s};
    return resolve(defaults.with(world.pool));
  }

  // Clients.

  void schedule(const Call& call) {
    outcomes_.push_back({.call = call});
    retries_.push_back(call.retries);
    events_.emplace(epoch + call.due, [this, index = outcomes_.size() - 1] { attempt(index); });
  }

  void attempt(std::size_t index) {
    const Call call = outcomes_[index].call;
    const Ref job = make_ref<Job>();
    job->call = index;
    job->number = ++jobs_;
    job->work = call.work;
    job->set_share(call.share);
    events_.emplace(now_ + call.patience, [this, job, closes = call.closes] {
      answer(*job, 0);
      if (closes) deliver(ledger_.interrupt(*job, Cause::abandoned, now_));
    });
    ledger_.open(job, now_);
    switch (admit(ledger_.settings(), ledger_.load_for(*job, ledger_.settings().max, now_))) {
      case detail::Destination::queue:
        ledger_.enqueue(*job);
        queued_.insert(job->number);
        break;
      case detail::Destination::policy:
        queued_.insert(job->number);
        deliver(ledger_.overflow(*job, now_));
        break;
      default:
        start(*job);
    }
  }

  void answer(Job& job, int status) {
    CallOutcome& outcome = outcomes_[job.call];
    // A client that never closes still sees an error that comes too late.
    const bool is_late_error = status > 200 && !outcome.call.closes && outcome.call.retries == 0;
    if (std::exchange(job.has_outcome, true) && !is_late_error) return;
    outcome.status = status;
    outcome.latency = now_ - epoch - outcome.call.due;
    if (status != 200 && retries_[job.call] > 0) {
      --retries_[job.call];
      events_.emplace(now_ + overhead, [this, index = job.call] { attempt(index); });
    } else if (now_ - epoch < outcome.call.repeats_until) {
      Call again = outcome.call;
      again.due = now_ - epoch + (status == 200 ? overhead : 10ms);
      schedule(again);
    }
  }

  // The pool.

  void serve_queue() {
    for (detail::Load load;
         load = ledger_.load(ledger_.settings().max), load.queued > 0 && load.below_limit();) {
      Task* const next = ledger_.next_queued(now_);
      if (next == nullptr) return;
      start(static_cast<Job&>(*next));
    }
  }

  void start(Job& job) {
    queued_.erase(job.number);
    outcomes_[job.call].overtook = !queued_.empty() && *queued_.begin() < job.number;
    ledger_.start_on_worker(job, now_);
    job.stage = Stage::cpu;
    cpus_.add(job, job.work.cpu + overhead);
  }

  void deliver(const detail::Notice& notice) {
    if (!notice) return;
    Job& job = static_cast<Job&>(*notice.task);
    queued_.erase(job.number);
    answer(job, notice.kind == detail::Notice::Kind::stop ? 504 : 503);
    if (notice.kind != detail::Notice::Kind::stop || job.work.is_stubborn) return;
    job.was_stopped = true;
    leave_stage(job);
    finish(job, 504);
  }

  // Tasks.

  void proceed_after(Duration time, Job& job) {
    events_.emplace(now_ + time, [this, kept = Ref(job), stage = job.stage] {
      if (kept->stage == stage) proceed(*kept);
    });
  }

  void proceed(Job& job) {
    leave_stage(job);
    if (job.stage == Stage::cpu && job.work.remote > 0s) {
      job.stage = Stage::remote;
      remote_.add(job, job.work.remote);
    } else if (job.stage < Stage::sleep && job.work.sleep > 0s) {
      job.stage = Stage::sleep;
      proceed_after(job.work.sleep, job);
    } else if (job.stage < Stage::db_wait && job.work.db > 0s) {
      ask_for_place(job);
    } else {
      finish(job, job.stage == Stage::db_wait ? 504 : 200);
    }
  }

  void leave_stage(Job& job) {
    if (job.stage == Stage::cpu) {
      job.times.computing = job.work.cpu + overhead - cpus_.remove(job);
      job.times.delayed = now_ - job.started_at() - job.times.computing;
    } else if (job.stage == Stage::remote) {
      remote_.remove(job);
    } else if (job.stage == Stage::db_wait) {
      db_.note_loss(job.claim, job.was_stopped ? Loss::abandoned : Loss::expired, now_);
      db_.remove(job.claim);
    } else if (job.stage == Stage::db) {
      give_back_place(job);
    }
  }

  void finish(Job& job, int status) {
    job.stage = Stage::ended;
    job.times.elapsed = now_ - job.started_at();
    if (detail::Ledger::is_sampled(job)) ledger_.add_cpu_times(job, job.times);
    const detail::Notice settled = ledger_.finish(job, status == 200, now_);
    answer(job, status);
  }

  // The database, as Downstream has it.

  void ask_for_place(Job& job) {
    job.claim.job = &job;
    job.claim.set_share(job.share());
    job.claim.set_submitted_at(now_);
    db_.arrive(job.claim, now_);
    if (holders_.size() < db_places_ && db_.may_start(job.claim, now_)) {
      grant_place(job, false);
    } else {
      job.stage = Stage::db_wait;
      job.ticket->set_blocked(true);
      db_.enqueue(job.claim);
      proceed_after(db_timeout, job);
    }
  }

  void grant_place(Job& job, bool was_queued) {
    db_.activate(job.claim, was_queued, now_);
    holders_.push_back(job.claim);
    job.claim.set_started_at(now_);
    job.stage = Stage::db;
    job.ticket->set_blocked(false);
    proceed_after(job.work.db, job);
  }

  void give_back_place(Job& job) {
    if (job.was_stopped) db_.note_loss(job.claim, Loss::abandoned, now_);
    db_.release(job.claim, job.was_stopped ? Scheduler::Ending::lost : Scheduler::Ending::served, now_);
    holders_.remove(job.claim);
    while (!db_.queue().empty() && holders_.size() < db_places_) {
      detail::Ticket* const next = db_.next(now_).ticket;
      if (next == nullptr) return;
      grant_place(*static_cast<DbClaim*>(next)->job, true);
    }
  }

  Instant now_ = epoch;
  std::multimap<Instant, std::function<void()>> events_;
  std::vector<CallOutcome> outcomes_;
  std::vector<unsigned> retries_;  // that each call has left
  std::uint64_t jobs_ = 0;

  detail::Ledger ledger_;
  std::set<std::uint64_t> queued_;  // the numbers of those jobs
  Processor cpus_;
  Processor remote_{1};
  std::size_t db_places_;
  detail::Tickets holders_;
  Scheduler db_{{&holders_}};
};

}  // namespace

std::vector<CallOutcome> simulate(const World& world, std::span<const Call> calls) {
  return Simulation(world, calls).run();
}

}  // namespace spillway::test
