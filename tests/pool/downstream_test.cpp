#include <spillway/downstream.hpp>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

bool has_waiters(const Downstream& downstream, std::size_t waiters) {
  return eventually([&] { return downstream.stats().waiters == waiters; });
}

TEST(Downstream, NonsenseIsNamedAndChangesNothing) {
  EXPECT_THAT(message_of<std::invalid_argument>([] { Downstream({.capacity = 0}); }), HasSubstr("capacity"));
  Downstream db({.capacity = 2});
  EXPECT_THAT(message_of<std::invalid_argument>([&] { db.reconfigure({.capacity = 5, .timeout = -1s}); }),
              HasSubstr("timeout"));
  EXPECT_EQ(db.stats().capacity, 2U);
}

TEST(Downstream, APlaceIsGivenBackOnceByItsLastOwner) {
  Downstream db({.capacity = 2});
  {
    Downstream::Place first = db.acquire();
    Downstream::Place second = db.acquire();
    EXPECT_FALSE(db.try_acquire());
    first = std::move(second);
    EXPECT_EQ(db.stats().in_use, 1U);
    Executor().execute([moved = std::move(first)] {});
  }
  const DownstreamStats stats = db.stats();
  EXPECT_EQ(stats.in_use, 0U);
  EXPECT_EQ(stats.peak_in_use, 2U);
  EXPECT_EQ(stats.wait_time.count, 2U);
  EXPECT_EQ(stats.hold_time.count, 2U);
}

TEST(Downstream, TwoHundredWorkersShareTwentyPlaces) {
  const Gate gate;
  Downstream db({.capacity = 20, .timeout = 0s});
  Executor pool({.max = 200});
  offer_copies(pool, 1000, [&] {
    const auto place = db.acquire();
    gate();
  });
  EXPECT_TRUE(has_waiters(db, 180));
  EXPECT_TRUE(gate.reached_by(20));
  gate.open();
  drain(pool);
  EXPECT_EQ(gate.arrivals(), 1000);
  EXPECT_EQ(db.stats().peak_in_use, 20U);
}

TEST(Downstream, AWaitTimesOut) {
  Downstream db({.name = "db", .capacity = 1, .timeout = 10ms});
  const auto held = db.acquire();
  const Instant began = Clock::now();
  auto waiter = Executor().submit([&] { std::ignore = db.acquire(); });
  EXPECT_EQ(message_of<DownstreamTimeout>([&] { waiter.get(); }),
            "no place in db came free within 10ms: all 1 are held");
  EXPECT_GE(Clock::now() - began, 10ms);
  EXPECT_EQ(db.stats().timeouts, 1U);
  EXPECT_EQ(db.stats().waiters, 0U);
}

TEST(Downstream, AskingForASecondPlaceTimesOutAndSaysSo) {
  Downstream db({.capacity = 1, .timeout = 1ms});
  const auto held = db.acquire();
  EXPECT_THAT(message_of<DownstreamTimeout>([&] { std::ignore = db.acquire(); }),
              HasSubstr("this thread already holds 1"));
}

TEST(Downstream, CancellationAndDeadlinesEndAWait) {
  Downstream db({.capacity = 1, .timeout = 0s});
  const auto held = db.acquire();
  const auto wait = [&](const std::stop_token& stop) { std::ignore = db.acquire(stop); };
  Executor pool;
  auto cancelled = pool.submit(wait);
  ASSERT_TRUE(has_waiters(db, 1));
  cancelled.cancel();
  EXPECT_THROW(cancelled.get(), Stopped);
  pool.reconfigure({.request_timeout = 5ms});
  EXPECT_THROW(pool.submit(wait).get(), Stopped);
  EXPECT_EQ(db.stats().waiters, 0U);
  EXPECT_EQ(db.stats().timeouts, 0U);
}

TEST(Downstream, AStoppedCallerGetsNoPlace) {
  Downstream db({});
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(std::ignore = db.acquire(source.get_token()), Stopped);
}

TEST(Downstream, CapacityChangesWhileInUse) {
  const Gate gate;
  Downstream db({.capacity = 1, .timeout = 0s});
  Executor pool;
  offer_copies(pool, 3, [&] {
    const auto place = db.acquire();
    gate();
  });
  ASSERT_TRUE(has_waiters(db, 2));
  db.reconfigure({.capacity = 3});
  EXPECT_TRUE(gate.reached_by(3));
  db.reconfigure({.capacity = 1});
  EXPECT_EQ(db.stats().in_use, 3U);
  gate.open();
  drain(pool);
  const auto only = db.try_acquire();
  EXPECT_TRUE(only);
  EXPECT_FALSE(db.try_acquire());
}

struct LineAfterALoss {
  bool turned = false;  // when the place was handed on
  std::vector<std::string> served;
};

// Five wait for one place, and the first three leave after `wait`. `changes` come while they wait.
LineAfterALoss lose_a_waiter(Order order, Duration wait, const DownstreamChanges& changes = {}) {
  Journal journal;
  Downstream db({.capacity = 1, .timeout = 0s, .order = order});
  std::optional held = db.acquire();
  Executor pool;
  std::vector<Future<void>> waiters;
  for (const char* name : {"lost", "lost", "lost", "older", "newer"}) {
    waiters.push_back(pool.submit([&, name](const std::stop_token& stop) {
      const auto place = db.acquire(stop);
      journal.add(name);
    }));
    EXPECT_TRUE(has_waiters(db, waiters.size()));
  }
  db.reconfigure(changes);
  std::ignore = waiters[0].wait_for(wait);
  for (int index = 0; index < 3; ++index) waiters[index].abandon();
  EXPECT_TRUE(has_waiters(db, 2));
  held.reset();
  const bool turned = db.stats().newest_first;
  drain(pool);
  return {turned, journal.entries()};
}

TEST(Downstream, LostWaitersTurnTheAdaptiveOrder) {
  LineAfterALoss line;
  Duration wait = 10ms;  // grows until this thread acts within half of it
  ASSERT_TRUE(eventually([&] { return (line = lose_a_waiter(Order::adaptive, wait *= 2)).turned; }));
  EXPECT_THAT(line.served, ElementsAre("newer", "older"));
}

TEST(Downstream, FifoNeverTurns) {
  EXPECT_THAT(lose_a_waiter(Order::fifo, 20ms).served, ElementsAre("older", "newer"));
}

TEST(Downstream, ANewOrderReachesThoseWhoAlreadyWait) {
  EXPECT_THAT(lose_a_waiter(Order::adaptive, 20ms, {.order = Order::fifo}).served,
              ElementsAre("older", "newer"));
}

}  // namespace
}  // namespace spillway::test
