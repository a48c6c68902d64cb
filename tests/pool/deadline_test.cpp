#include <spillway/this_thread.hpp>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

constexpr Verdict expired_in_queue{Outcome::expired, Cause::timed_out};

TEST(QueueTimeout, FiresAndFreesThePlaceWhileEveryWorkerIsStuck) {
  const Gate gate;
  Executor pool({.max = 2, .queue = 1, .queue_timeout = 20ms});
  offer_copies(pool, 2, gate);
  for (int round = 0; round < 2; ++round) {
    const Instant began = Clock::now();
    auto queued = pool.submit(nothing);
    EXPECT_EQ(excuse_of(queued), expired_in_queue);
    EXPECT_GE(Clock::now() - began, 20ms);
    EXPECT_EQ(counts(pool), (Counts{2, 2, 0}));
  }
  gate.open();
  drain(pool);
  EXPECT_EQ(pool.stats().tasks[Outcome::completed], 2U);
}

TEST(QueueTimeout, SetOnALivePoolExpiresAllThatWait) {
  const Gate gate;
  Executor pool({.max = 1, .queue = unbounded});
  offer_copies(pool, 1001, gate);
  pool.reconfigure({.queue_timeout = 1ms});
  EXPECT_TRUE(reaches(pool, {1, 1, 0}));
  EXPECT_EQ(pool.stats().tasks[Outcome::expired], 1000U);
  gate.open();
}

TEST(QueueTimeout, StillFiresAfterShutdown) {
  const Gate gate;
  Executor pool({.max = 1, .queue_timeout = 20ms});
  pool.execute(gate);
  auto queued = pool.submit(nothing);
  pool.shutdown();
  EXPECT_EQ(excuse_of(queued), expired_in_queue);
  gate.open();
}

TEST(Deadline, ThatHasPassedKeepsTheTaskFromStarting) {
  Executor pool;
  auto late = pool.submit(nothing, Clock::now());
  EXPECT_EQ(excuse_of(late), expired_in_queue);
  EXPECT_FALSE(pool.try_execute(nothing, Clock::now()));
  EXPECT_EQ(pool.stats().workers, 0U);
}

TEST(Deadline, AnEarlierOneOvertakesWhatTheTimerWaitsFor) {
  const Gate gate;
  Executor pool({.max = 1, .request_timeout = 1h});
  pool.execute(gate);
  const auto patient = pool.submit(nothing);
  for (int round = 0; round < 2; ++round) {
    auto hurried = pool.submit(nothing, Clock::now() + 5ms);
    EXPECT_EQ(excuse_of(hurried), expired_in_queue);
  }
  EXPECT_FALSE(patient.ready());
  gate.open();
}

TEST(Deadline, TheRequestTimeoutStopsARunningTaskIfItEndsSooner) {
  Executor pool({.request_timeout = 10ms});
  const Instant began = Clock::now();
  auto slept = pool.submit([](const std::stop_token& stop) { return this_thread::sleep_for(patience, stop); },
                           began + 1h);
  EXPECT_FALSE(slept.get());
  EXPECT_GE(Clock::now() - began, 10ms);
  EXPECT_EQ(pool.stats().tasks[Outcome::expired], 1U);
}

TEST(Deadline, IsAnnouncedToATaskThatIgnoresItsToken) {
  const Gate gate;
  Executor pool({.request_timeout = 5ms});
  const auto probe = make_ref<Probe>(gate);
  pool.offer(probe);
  EXPECT_TRUE(eventually([&] { return probe->told_to_stop == Cause::timed_out; }));
  EXPECT_EQ(probe->settlements, 0);
  gate.open();
  EXPECT_EQ(probe->await_verdict(), (Verdict{Outcome::expired, Cause::timed_out, true}));
}

TEST(Deadline, ReachesATaskOnItsCaller) {
  const Gate gate;
  Executor pool({.max = 1, .queue = 0, .policy = Policy::caller_runs, .request_timeout = 5ms});
  pool.execute(gate);
  EXPECT_TRUE(pool.submit(until_stopped).get());
  gate.open();
}

TEST(Abandon, DropsAQueuedTaskAndStopsARunningOne) {
  const Gate gate;
  Executor pool({.max = 1});
  const auto running = make_ref<Probe>(gate);
  pool.offer(running);
  auto queued = pool.submit(nothing);
  EXPECT_TRUE(queued.abandon());
  EXPECT_EQ(excuse_of(queued), (Verdict{Outcome::cancelled, Cause::abandoned}));
  EXPECT_TRUE(pool.abandon(*running));
  EXPECT_EQ(running->told_to_stop, Cause::abandoned);
  gate.open();
  EXPECT_EQ(running->await_verdict(), (Verdict{Outcome::cancelled, Cause::abandoned, true}));
}

// The order turns for half of a lost task's wait. A round that this thread is too slow for proves nothing,
// and is tried again with a longer wait.
TEST(Abandon, ThreeLostTasksTurnTheOrder) {
  Duration wait = 10ms;
  ASSERT_TRUE(eventually([&] {
    const Gate gate;
    Executor pool({.max = 1}, {.timings = true});
    pool.execute(gate);
    const std::array lost{pool.submit(nothing), pool.submit(nothing), pool.submit(nothing)};
    const auto older = pool.submit(nothing);
    auto newer = pool.submit([&] { return std::pair(pool.stats().newest_first, !older.ready()); });
    std::ignore = lost[0].wait_for(wait *= 2);
    for (const Future<void>& future : lost) future.abandon();
    gate.open();
    const auto [turned, overtook] = newer.get();
    EXPECT_TRUE(overtook || !turned);
    return turned;
  }));
}

TEST(Stuck, ATaskIsReportedOnceAndCountedWhileItRuns) {
  Journal reports;
  const Gate gate;
  const auto on_stuck = [&](std::string_view label, Duration running_for) {
    EXPECT_GE(running_for, 5ms);
    reports.add(std::string(label));
  };
  Executor pool({.max = 1, .stuck_after = 5ms}, {.hooks = {.on_stuck = on_stuck}});
  const auto probe = make_ref<Probe>(gate);
  pool.offer(probe);
  pool.submit(nothing, Clock::now() + 30ms).wait();  // the timer has now had several chances
  EXPECT_TRUE(eventually([&] { return pool.stats().stuck == 1; }));
  gate.open();
  drain(pool);
  EXPECT_EQ(pool.stats().stuck, 0U);
  EXPECT_EQ(probe->verdict.outcome, Outcome::completed);
  EXPECT_THAT(reports.entries(), ElementsAre("probe"));
}

}  // namespace
}  // namespace spillway::test
