#include <stdexcept>

#include <spillway/this_thread.hpp>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

[[noreturn]] void fail() { throw std::runtime_error("boom"); }

TEST(Hooks, SurroundEachWorkerAndEachTask) {
  Journal journal;
  const PoolHooks hooks{
      .on_worker_start = [&] { journal.add("start " + this_thread::name()); },
      .on_worker_stop = [&] { journal.add("stop " + this_thread::name()); },
      .before_task = journal.adds("before"),
      .after_task = [&](const std::exception_ptr& error) { journal.add(error ? describe(error) : "after"); }};
  Executor pool({.max = 1}, {.hooks = hooks});
  pool.execute(journal.adds("task"));
  pool.submit(fail);
  drain(pool);
  EXPECT_THAT(journal.entries(),
              ElementsAre("start pool-1", "before", "task", "after", "before", "boom", "stop pool-1"));
}

TEST(Hooks, ThoseThatThrowAreReportedAndCostNothing) {
  Journal errors;
  const PoolHooks hooks{.on_worker_start = fail, .on_worker_stop = fail, .after_task = [](auto&) { fail(); }};
  Executor pool({.max = 1}, errors.takes_errors({.hooks = hooks}));
  EXPECT_EQ(pool.submit([] { return 7; }).get(), 7);
  drain(pool);
  EXPECT_THAT(errors.entries(),
              ElementsAre("on_worker_start: boom", "after_task: boom", "on_worker_stop: boom"));
}

TEST(Hooks, ABeforeTaskThatThrowsFailsTheTask) {
  Executor pool({}, {.hooks = {.before_task = fail}});
  auto future = pool.submit([] { ADD_FAILURE() << "the task ran"; });
  EXPECT_EQ(message_of<std::runtime_error>([&] { future.get(); }), "boom");
  EXPECT_EQ(pool.stats().tasks[Outcome::failed], 1U);
}

TEST(Hooks, MayCallIntoThePool) {
  Journal journal;
  std::unique_ptr<Executor> pool;
  const auto look = [&] { journal.add(std::to_string(pool->stats().workers)); };
  pool = std::make_unique<Executor>(
      PoolOptions{},
      PoolSetup{.hooks = {.on_worker_start = look, .on_worker_stop = look, .before_task = look}});
  pool->execute(nothing);
  drain(*pool);
  EXPECT_THAT(journal.entries(), ElementsAre("1", "1", "0"));
}

TEST(Errors, GoToStandardErrorWithoutAHookOrWhenTheHookThrows) {
  testing::internal::CaptureStderr();
  Executor({}, {.name = "plain"}).execute(fail);
  Executor({}, {.name = "hooked", .hooks = {.on_error = [](auto, auto&) { fail(); }}}).execute(fail);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "spillway: pool plain: a task failed: boom\nspillway: pool hooked: on_error failed: boom\n");
}

TEST(Errors, TenThousandThrowingTasksLeakNoThread) {
  Journal errors;
  Executor pool({.max = 4, .queue = unbounded, .prestart = true}, errors.takes_errors());
  const auto threads = threads_in_process();
  offer_copies(pool, 5'000, fail);
  offer_copies(pool, 5'000, [] { throw 42; });
  EXPECT_TRUE(reaches(pool, {4, 0, 0}));
  EXPECT_LE(threads_in_process(), threads);
  EXPECT_EQ(pool.stats().tasks[Outcome::failed], 10'000U);
  EXPECT_EQ(std::ranges::count(errors.entries(), "a task: boom"), 5'000);
  EXPECT_EQ(std::ranges::count(errors.entries(), "a task: an exception that is not a std::exception"), 5'000);
  drain(pool);
  EXPECT_TRUE(eventually([&] { return threads_in_process() <= threads - 4; }));
}

TEST(Errors, OnTheCallerDoNotReachTheCaller) {
  Journal errors;
  const Gate gate;
  Executor pool({.max = 1, .queue = 0, .policy = Policy::caller_runs}, errors.takes_errors());
  pool.execute(gate);
  const auto probe = make_ref<Probe>(fail);
  EXPECT_EQ(pool.offer(probe), Admission::caller_runs);
  EXPECT_EQ(probe->verdict, (Verdict{.outcome = Outcome::failed, .started = true}));
  EXPECT_THAT(errors.entries(), ElementsAre("probe: boom"));
  gate.open();
}

TEST(Stats, KeepPeaksAndTimings) {
  const Gate gate;
  Executor pool({.core = 1, .max = 2, .queue = 3}, {.timings = true});
  offer_copies(pool, 5, gate);
  const Instant all_in = Clock::now();
  ASSERT_TRUE(gate.reached_by(2));
  const Duration held = Clock::now() - all_in;
  gate.open();
  drain(pool);

  const PoolStats stats = pool.stats();
  EXPECT_EQ((Counts{stats.peak_workers, stats.peak_active, stats.peak_queued}), (Counts{2, 2, 3}));
  EXPECT_EQ(stats.submitted, 5U);
  EXPECT_EQ(stats.queue_wait.count, 5U);
  EXPECT_EQ(stats.run_time.count, 5U);
  EXPECT_GE(stats.queue_wait.longest, held);
  EXPECT_GE(stats.run_time.longest, held);
}

TEST(Stats, HistogramBoundsAreInclusive) {
  Histogram histogram;
  for (const Duration duration : std::initializer_list<Duration>{25us, 25us + 1ns, 1h}) {
    histogram.record(duration);
  }
  histogram += Histogram(histogram);
  EXPECT_EQ(histogram.buckets[0], 2U);
  EXPECT_EQ(histogram.buckets[1], 2U);
  EXPECT_EQ(histogram.buckets.back(), 2U);
  EXPECT_EQ(histogram.longest, 1h);
  EXPECT_NEAR(histogram.mean_seconds(), 1200, 0.001);
}

}  // namespace
}  // namespace spillway::test
