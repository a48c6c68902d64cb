#include <spillway/batch.hpp>
#include <spillway/downstream.hpp>

#include "pool/dice.hpp"
#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

constexpr std::size_t largest_max = 6;

PoolOptions random_habits(Dice& dice) {
  return {.policy = dice.pick({Policy::abort, Policy::caller_runs, Policy::discard, Policy::discard_oldest}),
          .keep_alive = dice.pick<Duration>({0us, 1us, 200us, 1h}),
          .core_timeout = dice.one_in(3),
          .growth = dice.pick({Growth::queue_first, Growth::workers_first}),
          .order = dice.pick({Order::adaptive, Order::fifo}),
          .limit = dice.one_in(5) ? Limit::automatic : Limit::fixed,
          .queue_timeout = dice.pick<Duration>({0us, 0us, 100us}),
          .request_timeout = dice.pick<Duration>({0us, 0us, 300us}),
          .stuck_after = dice.pick<Duration>({0us, 0us, 50us})};
}

PoolOptions random_options(Dice& dice) {
  const std::size_t max = 1 + dice.below(largest_max);
  return random_habits(dice).with(
      {.core = dice.below(max + 1), .max = max, .queue = dice.pick<std::size_t>({0, 1, 4, 32, unbounded})});
}

// One of several threads that do everything to a pool at once, and check each snapshot of it.
class Meddler {
 public:
  Meddler(Executor& pool, std::uint64_t seed, bool resizes) : pool_(pool), dice_(seed), resizes_(resizes) {}

  void meddle(int steps) {
    for (int step = 0; step < steps; ++step) {
      act();
      check(pool_.stats());
    }
  }

  std::vector<Ref<Probe>> probes;

 private:
  void act() {
    const std::size_t roll = dice_.below(100);
    if (roll < 60 || probes.empty()) {
      pool_.offer(new_probe());
    } else if (roll < 70) {
      offer_a_batch();
    } else if (roll < 85) {
      Probe& recent = *probes[probes.size() - 1 - dice_.below(std::min<std::size_t>(probes.size(), 8))];
      if (dice_.one_in(2)) {
        pool_.cancel(recent);
      } else {
        pool_.abandon(recent);
      }
    } else if (roll < 90) {
      pool_.reconfigure(resizes_ ? random_options(dice_) : random_habits(dice_));
    } else if (roll < 92) {
      pool_.prestart_one();
    } else {
      std::ignore = probes.back()->await_verdict();  // which a lost wake-up would keep from coming
    }
  }

  Ref<Probe> new_probe() {
    probes.push_back(make_ref<Probe>(dice_.pick<std::function<void()>>(
        {nothing, nothing, [] { throw 0; }, [] { std::this_thread::sleep_for(20us); }})));
    if (dice_.one_in(10)) probes.back()->set_deadline(Clock::now() + dice_.below(200) * 1us);
    if (dice_.one_in(2)) {
      probes.back()->set_share({.key = dice_.below(3),
                                .group = dice_.pick<std::uint16_t>({0, 1}),
                                .priority = dice_.pick({Priority::low, Priority::normal, Priority::normal})});
    }
    return probes.back();
  }

  void offer_a_batch() {
    Batch batch;
    for (int task = 0; task < 4; ++task) {
      const Ref<Probe> probe = new_probe();
      if (batch.offer(pool_, probe) != Admission::caller_runs) continue;
      batch.flush();
      Batch::run_on_caller(pool_, *probe);
    }
  }

  void check(const PoolStats& stats) const {
    EXPECT_EQ(stats.submitted, stats.tasks.total() + stats.active + stats.queued + stats.on_callers);
    EXPECT_LE(stats.active, stats.workers);
    EXPECT_LE(stats.stuck, stats.active + stats.on_callers);
    EXPECT_LE(stats.peak_workers, resizes_ ? largest_max : stats.settings.max);
    EXPECT_LE(stats.peak_queued, resizes_ ? unbounded : stats.settings.queue);
    if (stats.queued == 0) return;
    EXPECT_GT(stats.workers, 0U);
    EXPECT_GE(stats.active + stats.reserved, std::min(stats.workers, stats.concurrency_limit))
        << "a task waits, a worker idles";
  }

  Executor& pool_;
  Dice dice_;
  bool resizes_;
};

void expect_one_outcome_each(const std::vector<Meddler>& meddlers, const PoolStats& stats) {
  Tally<Outcome> told;
  for (const Meddler& meddler : meddlers) {
    for (const Ref<Probe>& probe : meddler.probes) {
      ASSERT_EQ(probe->settlements, 1);
      ASSERT_EQ(probe->runs, probe->verdict.started ? 1 : 0);
      ASSERT_EQ(probe->told_to_stop, probe->verdict.started ? probe->verdict.cause : Cause::none);
      ++told[probe->verdict.outcome];
    }
  }
  EXPECT_EQ(told.counts, stats.tasks.counts);
  EXPECT_EQ(told.total(), stats.submitted);
}

TEST(Stress, EveryTaskHasOneOutcomeAndEveryBoundHolds) {
  for (std::uint64_t seed = 0; seed < (sanitized ? 40U : 120U) && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Dice dice(seed);
    Executor pool(random_options(dice),
                  {.timings = dice.one_in(2), .hooks = {.on_error = [](auto, auto&) {}}});
    std::vector<Meddler> meddlers;
    for (const std::uint64_t own : {1000U, 2000U, 3000U}) {
      meddlers.emplace_back(pool, seed + own, seed % 2 == 0);
    }
    {
      const std::jthread first([&] { meddlers[0].meddle(400); });
      const std::jthread second([&] { meddlers[1].meddle(400); });
      meddlers[2].meddle(300);
      if (dice.one_in(2)) {
        pool.shutdown();
      } else {
        pool.shutdown_now();
      }
    }
    ASSERT_TRUE(pool.await_termination(patience));
    expect_one_outcome_each(meddlers, pool.stats());
  }
}

// Each task blocks until all have started, so a single one left behind a sleeping worker would hang them.
TEST(Stress, ATaskThatBlocksDelaysNoOther) {
  constexpr int workers = 64;
  for (const Duration keep_alive : std::initializer_list<Duration>{1h, 300us}) {
    Executor pool({.max = workers, .queue = 0, .keep_alive = keep_alive, .core_timeout = true});
    for (int round = 0; round < (sanitized ? 10 : 50); ++round) {
      const Gate gate;
      Batch batch;
      for (int task = 0; task < workers; ++task) {
        const auto probe = make_ref<Probe>(gate);
        ASSERT_EQ(round % 2 == 0 ? pool.offer(probe) : batch.offer(pool, probe), Admission::accepted);
      }
      batch.flush();
      ASSERT_TRUE(gate.reached_by(workers));
      gate.open();
      ASSERT_TRUE(eventually([&] { return pool.stats().active == 0; }));
    }
  }
}

// The kernel ends so short a sleep up to 50 µs late. Some rounds dawdle for about that long, to meet the
// worker as it retires.
TEST(Stress, ATaskSubmittedAsTheLastWorkerRetiresStillRuns) {
  std::atomic<int> retirements;
  Executor pool({.core = 0, .max = 1, .keep_alive = 1us},
                {.hooks = {.on_worker_stop = [&] { ++retirements; }}});
  Dice dice(1);
  for (int round = 0; round < (sanitized ? 50'000 : 1'000'000); ++round) {
    ASSERT_EQ(pool.submit(nothing).wait_for(patience), std::future_status::ready) << "round " << round;
    if (!dice.one_in(100)) continue;
    for (const Instant until = Clock::now() + dice.below(120) * 1us; Clock::now() < until;) {
    }
  }
  EXPECT_GT(retirements, 0);
}

TEST(Stress, ShutdownRacesWithSubmittersAndWithTasksThatSubmit) {
  for (std::uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Dice dice(seed);
    std::atomic<std::size_t> accepted;
    std::atomic<std::size_t> ran;
    Executor pool({.core = dice.below(3), .max = 3, .queue = dice.pick<std::size_t>({0, 4, 256})});
    const std::function<void()> breed = [&] {
      ++ran;
      if (pool.try_execute(std::cref(breed))) ++accepted;
    };
    const auto submit = [&] {
      for (int task = 0; task < 300; ++task) accepted += pool.try_execute(std::cref(breed)) ? 1 : 0;
    };
    std::size_t taken_back = 0;
    {
      const std::jthread first(submit);
      const std::jthread second([&] {
        submit();
        pool.shutdown();
      });
      if (dice.one_in(2)) submit();
      if (dice.one_in(2)) taken_back = pool.shutdown_now().size();
    }
    ASSERT_TRUE(pool.await_termination(patience));
    EXPECT_EQ(ran + taken_back, accepted);
  }
}

TEST(Stress, DownstreamPlacesSurviveTimeoutsAndStopsThatRaceWithGrants) {
  constexpr std::size_t tasks = 4000;
  Downstream db({.capacity = 2, .timeout = 150us});
  std::atomic<int> holders;
  Executor pool({.max = 8, .queue = 0, .policy = Policy::caller_runs, .request_timeout = 200us});
  for (std::size_t task = 0; task < tasks; ++task) {
    pool.submit([&](const std::stop_token& stop) {
      const auto place = db.acquire(stop);
      EXPECT_LE(++holders, 2);
      std::this_thread::sleep_for(1us);
      --holders;
    });
  }
  drain(pool);
  const DownstreamStats stats = db.stats();
  EXPECT_EQ(stats.in_use, 0U);
  EXPECT_EQ(stats.waiters, 0U);
  EXPECT_EQ(stats.hold_time.count, stats.wait_time.count);
  EXPECT_GT(stats.hold_time.count, 0U);
}

}  // namespace
}  // namespace spillway::test
