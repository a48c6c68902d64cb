#include <spillway/downstream.hpp>
#include <spillway/this_thread.hpp>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

// Long enough for a loss to be blamed on the wait.
constexpr Duration noticeable = 10ms;

TEST(Sharing, ADisplacedTasksFutureSaysSo) {
  const Gate gate;
  Executor pool({.max = 1, .queue = 4});
  pool.execute(gate);
  std::vector<Future<void>> heavy(4);
  for (Future<void>& future : heavy) future = pool.submit(nothing, {.key = key_of("heavy")});
  EXPECT_FALSE(pool.try_execute(nothing, {.key = key_of("heavy")}));
  auto light = pool.submit(nothing, {.key = key_of("light")});
  EXPECT_EQ(excuse_of(heavy[0]), (Verdict{Outcome::discarded, Cause::displaced}));
  gate.open();
  EXPECT_TRUE(excuse_of(light).started);
  drain(pool);
  EXPECT_EQ(pool.stats().tasks[Outcome::completed], 5U);
  EXPECT_EQ(pool.group_stats().at(0).losses[Loss::displaced], 1U);
  EXPECT_EQ(pool.group_stats().at(0).losses[Loss::refused], 1U);
}

TEST(Sharing, CallerRunsDisplacesNothing) {
  const Gate gate;
  Executor pool({.max = 1, .queue = 8, .policy = Policy::caller_runs});
  pool.execute(gate);
  for (int count = 0; count < 8; ++count) pool.execute(nothing, {.key = 1, .priority = Priority::low});
  EXPECT_EQ(pool.submit([] { return std::this_thread::get_id(); }, {.key = 2}).get(),
            std::this_thread::get_id());
  gate.open();
  drain(pool);
  EXPECT_EQ(pool.stats().tasks[Outcome::completed], 9U);
}

TEST(Sharing, TasksHeldBackByTheReserveStillRunAfterAShutdown) {
  const Gate gate;
  Executor pool({.max = 16});
  pool.submit(nothing, {.group = 1}).get();
  offer_copies(pool, 20, gate);
  ASSERT_TRUE(gate.reached_by(15));
  EXPECT_EQ(pool.submit([&] { return pool.stats().queued; }, {.group = 1}).get(), 5U);
  pool.shutdown();
  gate.open();
  drain(pool);
  EXPECT_EQ(gate.arrivals(), 20);
}

TEST(Sharing, ADownstreamKnowsWhoseTaskWaits) {
  Journal served;
  Downstream db({.capacity = 1, .timeout = 0s});
  std::optional held = db.acquire();
  Executor pool({.max = 15});
  std::vector<Future<void>> waiters;
  for (const char* name : {"heavy", "heavy", "heavy", "heavy", "heavy", "heavy", "heavy", "heavy", "light"}) {
    const auto use = [&, name](const std::stop_token& stop) {
      const auto place = db.acquire(stop);
      served.add(name);
    };
    waiters.push_back(pool.submit(use, {.key = key_of(name)}));
    ASSERT_TRUE(eventually([&] { return db.stats().waiters == waiters.size(); }));
  }
  std::ignore = waiters[0].wait_for(noticeable);
  for (int index = 0; index < 3; ++index) waiters[index].abandon();
  ASSERT_TRUE(eventually([&] { return db.stats().waiters == 6; }));
  held.reset();
  drain(pool);
  EXPECT_THAT(served.entries(), ElementsAre("light", "heavy", "heavy", "heavy", "heavy", "heavy"));
}

void compute_briefly() {
  for (const Duration until = this_thread::cpu_time() + 10ms; this_thread::cpu_time() < until;) {
  }
}

// Whether all of that many tasks start at once, in a pool that has run such tasks and is now overloaded.
bool start_at_once(std::size_t tasks, const std::function<void()>& usual, Limit limit) {
  const Gate gate;
  Executor pool({.max = 1, .limit = limit});
  for (int count = 0; count < 8; ++count) pool.submit(usual).get();
  pool.execute(gate);
  offer_copies(pool, static_cast<int>(tasks), gate);
  std::vector<Future<void>> lost(3);
  for (Future<void>& future : lost) future = pool.submit(nothing);
  std::ignore = lost[0].wait_for(noticeable);
  for (const Future<void>& future : lost) future.abandon();
  pool.reconfigure({.max = tasks + 1});
  const PoolStats stats = pool.stats();
  gate.open();
  EXPECT_EQ(stats.concurrency_limit, stats.active);
  return stats.queued == 0;
}

TEST(AutomaticLimit, HoldsBackOnlyTasksThatCompute) {
  const std::size_t many = 4 * usable_cpus() + 8;
  EXPECT_FALSE(start_at_once(many, compute_briefly, Limit::automatic));
  EXPECT_TRUE(start_at_once(many, compute_briefly, Limit::fixed));
  EXPECT_TRUE(start_at_once(many, [] { std::this_thread::sleep_for(10ms); }, Limit::automatic));
}

}  // namespace
}  // namespace spillway::test
