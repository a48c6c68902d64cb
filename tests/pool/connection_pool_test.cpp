#include <spillway/connection_pool.hpp>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

// Stands for a database, and counts its connections from its own side.
struct Switchboard {
  struct Wire {
    explicit Wire(Switchboard& to) : board(to), number(++to.opened) {
      if (++board.open > limit) board.was_overrun = true;
    }
    ~Wire() {
      std::this_thread::yield();  // closing takes time
      --board.open;
    }
    Wire(const Wire&) = delete;
    Wire& operator=(const Wire&) = delete;

    Switchboard& board;
    int number;
    bool is_broken = false;
  };

  ConnectionPool<Wire>::Hooks hooks() {
    return {.open =
                [this](const std::stop_token&) {
                  if (is_away) throw std::runtime_error("refused");
                  return std::make_unique<Wire>(*this);
                },
            .check =
                [this](Wire& wire, const std::stop_token&) {
                  ++checks;
                  if (is_away) throw std::runtime_error("no answer");
                  return wire.number > dead_up_to;
                },
            .is_broken = [](const Wire& wire) { return wire.is_broken; }};
  }

  static constexpr int limit = 3;
  std::atomic<int> opened = 0;
  std::atomic<int> open = 0;
  std::atomic<int> checks = 0;
  std::atomic<bool> was_overrun = false;
  int dead_up_to = 0;
  bool is_away = false;
};

using Wires = ConnectionPool<Switchboard::Wire>;

class Connections : public testing::Test {
 protected:
  static std::vector<Wires::Lease> lease_all(Wires& pool) {
    std::vector<Wires::Lease> leases;
    std::generate_n(std::back_inserter(leases), Switchboard::limit, [&pool] { return pool.acquire(); });
    return leases;
  }

  Switchboard board;
  Downstream db{{.capacity = Switchboard::limit, .timeout = 0s}};
};

TEST_F(Connections, NonsenseIsNamed) {
  EXPECT_THAT(message_of<std::invalid_argument>([&] { Wires(db, {}); }), HasSubstr("open"));
  EXPECT_THAT(message_of<std::invalid_argument>([&] { Wires(db, board.hooks(), {.max_age = -1s}); }),
              HasSubstr("negative"));
}

TEST_F(Connections, OneThatAnExceptionInterruptsIsClosedUnlessAHookVouchesForIt) {
  for (const bool has_hook : {false, true}) {
    Wires::Hooks hooks = board.hooks();
    if (!has_hook) hooks.is_broken = nullptr;
    Wires pool(db, hooks);
    const auto fail = [&pool] {
      const Wires::Lease lease = pool.acquire();
      throw std::runtime_error("in the middle of a transaction");
    };
    EXPECT_THROW(fail(), std::runtime_error);
    EXPECT_EQ(board.open, has_hook ? 1 : 0);
    std::ignore = pool.acquire();
    EXPECT_EQ(board.open, 1);
  }
}

TEST_F(Connections, OpenLazilyAndTheLatestIsLentFirstWithoutACheck) {
  {
    Wires pool(db, board.hooks(), {.check_after_idle = 1h});
    EXPECT_EQ(board.opened, 0);
    Wires::Lease first = pool.acquire();
    first = pool.acquire();
    EXPECT_EQ(db.stats().in_use, 1U);
    Executor().execute([moved = std::move(first)] {});
    EXPECT_EQ(pool.acquire()->number, 2);
    EXPECT_EQ(pool.stats().idle, 2U);
    EXPECT_EQ(board.checks, 0);
  }
  EXPECT_EQ(board.open, 0);
}

TEST_F(Connections, ThoseThatFailTheirCheckAreReplacedUnseen) {
  Wires pool(db, board.hooks(), {.check_after_idle = 1ns});
  lease_all(pool);
  board.dead_up_to = 3;
  EXPECT_EQ(pool.acquire()->number, 4);
  EXPECT_EQ(pool.stats().broken, 3U);
  EXPECT_EQ(board.open, 1);
}

TEST_F(Connections, ABrokenOneIsDroppedAndCastsDoubtOnTheIdle) {
  Wires pool(db, board.hooks(), {.check_after_idle = 1h});
  lease_all(pool);
  pool.acquire()->is_broken = true;
  pool.acquire().discard();
  EXPECT_EQ(board.checks, 1);
  EXPECT_EQ(board.open, 1);
}

TEST_F(Connections, AFailureToCheckOrOpenReachesTheBorrowerAndLeaksNoPlace) {
  Wires pool(db, board.hooks(), {.check_after_idle = 1ns});
  EXPECT_EQ(pool.acquire()->number, 1);
  board.is_away = true;
  for (const char* cause : {"no answer", "refused"}) {
    EXPECT_EQ(message_of<std::runtime_error>([&] { std::ignore = pool.acquire(); }), cause);
  }
  EXPECT_EQ(db.stats().in_use, 0U);
  board.is_away = false;
  EXPECT_EQ(pool.acquire()->number, 2);
}

TEST_F(Connections, RetireByIdlingAndByAgeButNeverWhileLeased) {
  for (const ConnectionPoolOptions& options : {ConnectionPoolOptions{.idle_timeout = 1h, .max_age = 0s},
                                               ConnectionPoolOptions{.idle_timeout = 0s, .max_age = 1h}}) {
    Wires pool(db, board.hooks(), options);
    lease_all(pool);
    const Wires::Lease held = pool.acquire();
    pool.tend(Clock::now() + 50min);
    EXPECT_EQ(board.open, 3);
    pool.tend(Clock::now() + 1h);
    EXPECT_EQ(board.open, 1);
    EXPECT_EQ(pool.stats().retired, 2U);
  }
}

TEST_F(Connections, OneThatGrewOldInUseRetiresOnItsReturn) {
  Wires pool(db, board.hooks(), {.max_age = 1ns});
  EXPECT_EQ(pool.acquire()->number, 1);
  EXPECT_EQ(board.open, 0);
}

TEST_F(Connections, FollowALoweredCapacity) {
  Wires pool(db, board.hooks());
  lease_all(pool);
  db.reconfigure({.capacity = 1});
  pool.tend(Clock::now());
  EXPECT_EQ(board.open, 1);
}

TEST_F(Connections, AWaitEndsAtTheTimeoutOrAtTheTasksDeadline) {
  Wires pool(db, board.hooks());
  const std::vector<Wires::Lease> leases = lease_all(pool);
  Executor workers({.request_timeout = 20ms});
  auto late = workers.submit([&](const std::stop_token& stop) { return pool.acquire(stop)->number; });
  EXPECT_THROW(late.get(), std::runtime_error);
  db.reconfigure({.timeout = 1ms});
  EXPECT_THROW(std::ignore = pool.acquire(), DownstreamTimeout);
  EXPECT_EQ(pool.stats().leased, 3U);
}

TEST_F(Connections, OneHeldTooLongIsReportedOnceWhileItIsHeld) {
  std::atomic<int> reports = 0;
  const auto report = [&](std::string_view holder, Duration held_for) {
    EXPECT_EQ(holder, "/items/{id}");
    EXPECT_GE(held_for, 5ms);
    ++reports;
  };
  Wires pool(db, board.hooks(), {.held_too_long = 5ms, .on_held_too_long = report});
  const Wires::Lease held = pool.acquire({}, "/items/{id}");
  ASSERT_TRUE(eventually([&] { return reports > 0; }));
  pool.tend(Clock::now() + 1h);
  EXPECT_EQ(reports, 1);
}

TEST_F(Connections, NeverOutnumberThePlacesWhileTheyBreakAndRetire) {
  Wires pool(db, board.hooks(), {.check_after_idle = 1us, .max_age = 1ms});
  {
    const std::jthread tender([&](const std::stop_token& stop) {
      while (this_thread::sleep_for(20us, stop)) pool.tend(Clock::now() + 1h);
    });
    Executor workers({.max = 8});
    offer_copies(workers, 8, [&] {
      for (int turn = 0; turn < 500; ++turn) pool.acquire()->is_broken = turn % 7 == 0;
    });
  }
  const ConnectionPoolStats stats = pool.stats();
  EXPECT_FALSE(board.was_overrun);
  EXPECT_EQ(db.stats().hold_time.count, 4000U);
  EXPECT_EQ(stats.opened, stats.broken + stats.retired + stats.idle);
}

}  // namespace
}  // namespace spillway::test
