// Tasks that wait for other tasks of their own pool.
#include <spillway/worker_local.hpp>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

int fibonacci(Executor& pool, int number) {
  if (number < 2) return number;
  auto first = pool.submit([&pool, number] { return fibonacci(pool, number - 1); });
  auto second = pool.submit([&pool, number] { return fibonacci(pool, number - 2); });
  return first.get() + second.get();
}

template <class Result>
Result result_in_time(Executor& pool, Future<Result>& future) {
  if (future.wait_for(patience) != std::future_status::ready) pool.shutdown_now();
  return future.get();
}

TEST(Nested, WorkersThatAllWaitRunWhatTheyWaitFor) {
  for (const PoolOptions& options :
       {PoolOptions{.max = 1}, {.max = 2}, {.core = 2, .max = 8}, {.max = 3, .queue_timeout = 1h}}) {
    Executor pool(options);
    auto result = pool.submit([&pool] { return fibonacci(pool, 12); });
    EXPECT_EQ(result_in_time(pool, result), 144);
    const PoolStats stats = pool.stats();
    EXPECT_LE(stats.peak_workers, *options.max);
    EXPECT_EQ(stats.tasks[Outcome::completed] + stats.tasks[Outcome::caller_ran], stats.submitted);
  }
}

TEST(Nested, NothingIsOvertakenWhileAWorkerCanStillComeFree) {
  Journal journal;
  const Gate busy;
  Executor pool({.max = 2});
  pool.execute(busy);
  auto outer = pool.submit([&] {
    pool.execute(journal.adds("earlier"));
    pool.submit(journal.adds("awaited")).get();
  });
  ASSERT_TRUE(eventually([&] { return pool.stats().queued == 2; }));
  EXPECT_EQ(outer.wait_for(10ms), std::future_status::timeout);
  busy.open();
  result_in_time(pool, outer);
  EXPECT_THAT(journal.entries(), ElementsAre("earlier", "awaited"));
}

TEST(Nested, AWaiterTakesOverWhenTheLastOtherWorkerRetires) {
  const Gate busy;
  Executor pool({.max = 2});
  pool.execute(busy);
  auto outer = pool.submit([&] { return pool.submit([] { return 7; }).get(); });
  ASSERT_TRUE(eventually([&] { return pool.stats().queued == 1; }));
  pool.reconfigure({.max = 1});
  busy.open();
  EXPECT_EQ(result_in_time(pool, outer), 7);
}

TEST(Nested, AWaitEndsWhenItsTaskIsDropped) {
  const Gate busy;
  Executor pool({.max = 2, .queue = 1, .policy = Policy::discard_oldest});
  pool.execute(busy);
  auto outer = pool.submit([&] { pool.submit(nothing).get(); });
  ASSERT_TRUE(eventually([&] { return pool.stats().queued == 1; }));
  pool.execute(nothing);
  EXPECT_EQ(outer.wait_for(patience), std::future_status::ready);
  busy.open();
  EXPECT_THROW(outer.get(), NeverRan);
}

TEST(Nested, ATaskThatRunsInsideAnotherHasWorkerStateOfItsOwn) {
  const WorkerLocal<std::string> state;
  for (const PoolOptions& options :
       {PoolOptions{.max = 1}, {.max = 1, .queue = 0, .policy = Policy::caller_runs}}) {
    Executor pool(options);
    auto outer = pool.submit([&] {
      *state = "outer";
      const std::string seen = pool.submit([&] { return std::exchange(*state, "inner"); }).get();
      return seen + "," + *state;
    });
    EXPECT_EQ(result_in_time(pool, outer), ",outer");
  }
}

}  // namespace
}  // namespace spillway::test
