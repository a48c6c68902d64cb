#include "pool/dice.hpp"
#include "pool/ledger_fixture.hpp"

namespace spillway::test {
namespace {

class Scheduling : public LedgerRules {
 protected:
  // They are queued at 0, and leave at that time.
  void lose(int count, Duration time, const Share& share = {}) {
    std::vector<Task*> lost(count);
    for (Task*& task : lost) task = &queue_at(0s, share);
    for (Task* task : lost) abandon_at(time, *task);
  }

  std::vector<Task*> queue_many(int count, const Share& share) {
    std::vector<Task*> tasks(count);
    for (Task*& task : tasks) task = &queue_at(0s, share);
    return tasks;
  }

  detail::Notice overflow(const Share& share, Duration time = 0s) {
    return ledger.overflow(open_at(time, share), start + time);
  }

  // Offers tasks until one is held back or the pool is full, and says how many started.
  std::size_t fill(Duration time, const Share& share) {
    for (std::size_t count = 0;; ++count) {
      Task& task = open_at(time, share);
      if (!ledger.load_for(task, unbounded, start + time).below_limit()) {
        ledger.enqueue(task);
        return count;
      }
      start_at(time, task);
    }
  }

  void serve_one(Duration time, const Share& share) {
    Task& task = open_at(time, share);
    ledger.start_on_worker(task, start + time);
    std::ignore = ledger.finish(task, true, start + time);
  }
};

TEST_F(Scheduling, TwoLossesAreNoOverloadAndTheThirdTurnsTheOrderForHalfItsWait) {
  const Task* const oldest = &queue_at(0s);
  Task& third = queue_at(0s);
  lose(2, 1s);
  const Task* const newest = &queue_at(1s);
  EXPECT_EQ(next_at(1s), oldest);
  EXPECT_FALSE(stats_at(1s).overloaded);
  abandon_at(1s, third);
  EXPECT_EQ(next_at(1499ms), newest);
  EXPECT_EQ(next_at(1500ms), oldest);
  EXPECT_TRUE(stats_at(3999ms).overloaded);
  EXPECT_FALSE(stats_at(4s).overloaded);
}

TEST_F(Scheduling, OneTimeoutAfterSecondsInTheQueueIsEnough) {
  set({.queue_timeout = 5s});
  queue_at(0s);
  queue_at(1s);
  const Task* const newest = &queue_at(2s);
  EXPECT_EQ(due_at(5s), detail::Notice::Kind::settle);
  EXPECT_EQ(next_at(5s), newest);
}

TEST_F(Scheduling, LossesThatAreFarApartOrAmongManySuccessesDoNotAddUp) {
  for (Duration time = 0s; time < 60s; time += 10s) abandon_at(time + 1s, queue_at(time));
  EXPECT_FALSE(stats_at(51s).overloaded);
  for (int loss = 0; loss < 10; ++loss) {
    abandon_at(61s, queue_at(60s));
    EXPECT_FALSE(stats_at(61s).overloaded);
    for (int success = 0; success < 50; ++success) serve_one(61s, {});
  }
}

TEST_F(Scheduling, CancellationsRefusalsWithoutAKeyAndTinyPatienceAreNoEvidence) {
  for (Task* task : queue_many(10, {})) std::ignore = ledger.interrupt(*task, Cause::cancelled, start + 1s);
  queue_many(10, {});
  for (int count = 0; count < 10; ++count) overflow({}, 1s);
  for (int count = 0; count < 10; ++count) abandon_at(1001ms, queue_at(1s));
  EXPECT_FALSE(stats_at(1001ms).overloaded);
}

TEST_F(Scheduling, ARunningTaskIsEvidenceOnlyIfItWaitedATenthOfItsRun) {
  for (const Duration wait : {80ms, 80ms, 80ms, 100ms, 100ms, 100ms}) start_at(wait, queue_at(0s));
  for (int index = 0; index < 5; ++index) abandon_at(1s, *started[index]);
  EXPECT_FALSE(stats_at(1s).overloaded);
  abandon_at(1s, *started[5]);
  EXPECT_TRUE(stats_at(1s).newest_first);
}

TEST_F(Scheduling, ATaskThatWouldEndTooLateIsDroppedUnlessSomeOwnersAreMorePatient) {
  start_at(0s, queue_at(0s));
  std::ignore = ledger.finish(*started[0], true, start + 700ms);
  for (int count = 0; count < 4; ++count) start_at(1500ms, queue_at(1s));
  const Task* const patient = &queue_at(1s);
  const Task* const too_late = &queue_at(1600ms);
  for (int index = 1; index <= 3; ++index) abandon_at(2s, *started[index]);
  EXPECT_EQ(next_at(2001ms), patient);
  const detail::Notice notice = ledger.take_due(start + 2001ms);
  EXPECT_EQ(notice.task.get(), too_late);
  EXPECT_EQ(notice.verdict, (Verdict{Outcome::expired, Cause::timed_out}));

  const Task* const spared = &queue_at(1800ms);
  std::ignore = ledger.finish(*started[4], true, start + 2200ms);
  EXPECT_EQ(next_at(2200ms), spared);
}

TEST_F(Scheduling, ATaskWithNoEndOfItsOwnIsNotLostWhenItsOwnerLeaves) {
  for (int count = 0; count < 5; ++count) start_at(1s, queue_at(0s));
  for (const TaskRef& task : started) {
    ledger.make_open_ended(*task);
    abandon_at(2s, *task);
  }
  EXPECT_FALSE(stats_at(2s).overloaded);
  EXPECT_EQ(ledger.group_stats(start + 2s).at(0).losses.total(), 0U);
}

TEST_F(Scheduling, RefusalsTurnTheOrderOnlyIfTheQueueIsSlow) {
  queue_many(10, {.key = 1});
  for (int count = 0; count < 10; ++count) overflow({.key = 1}, 99ms);
  EXPECT_TRUE(stats_at(99ms).overloaded);
  EXPECT_FALSE(stats_at(99ms).newest_first);
  overflow({.key = 1}, 100ms);
  EXPECT_TRUE(stats_at(100ms).newest_first);
}

TEST_F(Scheduling, OneKeysLossesTurnOnlyItsOwnOrder) {
  const Task* const oldest = queue_many(2, {.key = 1}).front();
  queue_many(2, {.key = 2});
  lose(10, 1s, {.key = 3});
  EXPECT_EQ(next_at(1s), oldest);
}

TEST_F(Scheduling, KeysAndPrioritiesChangeNothingUntilThereIsEvidence) {
  const Task* const oldest = queue_many(50, {.key = 1, .priority = Priority::low}).front();
  const Task* const light = &queue_at(0s, {.key = 2, .priority = Priority::low});
  const Task* const urgent = &queue_at(0s, {.key = 1, .priority = Priority::high});
  lose(1, 1s, {.key = 1, .priority = Priority::low});
  EXPECT_EQ(next_at(1s), oldest);
  lose(2, 1s, {.key = 1, .priority = Priority::low});
  EXPECT_EQ(next_at(1s), urgent);
  start_at(1s, *ledger.next_queued(start + 1s));
  EXPECT_EQ(next_at(1s), light);
}

TEST_F(Scheduling, GroupsShareASlowQueueBeforeAnythingIsLost) {
  const Task* const oldest = queue_many(50, {.group = 1}).front();
  const Task* const other = &queue_at(0s, {.group = 2});
  EXPECT_EQ(next_at(20ms), oldest);
  EXPECT_EQ(next_at(21ms), other);
}

TEST_F(Scheduling, AFullQueueDropsTheOldestOfWhoeverHoldsMost) {
  queue_many(5, {.key = 1, .group = 1});
  queue_many(2, {.key = 2, .group = 2});
  const std::vector most = queue_many(6, {.key = 3, .group = 2});
  const detail::Notice notice = overflow({.key = 4, .group = 1});
  EXPECT_EQ(notice.task.get(), most[0]);
  EXPECT_EQ(notice.verdict, (Verdict{Outcome::discarded, Cause::displaced}));
  EXPECT_EQ(overflow({.key = 3, .group = 2}).verdict, (Verdict{Outcome::rejected, Cause::pool_full}));
  EXPECT_EQ(overflow({.key = 2, .group = 2}).task.get(), most[1]);
  EXPECT_EQ(stats_at(0s).queued, 13U);
}

TEST_F(Scheduling, TheLowestPriorityGivesWayHoweverLittleItHolds) {
  queue_many(9, {.key = 1});
  const Task* const low = &queue_at(0s, {.key = 2, .priority = Priority::low});
  EXPECT_EQ(overflow({.key = 3, .priority = Priority::low}).verdict.outcome, Outcome::rejected);
  EXPECT_EQ(overflow({.key = 1}).task.get(), low);
}

TEST_F(Scheduling, TasksWithoutAKeyAndSmallHoldersAreNeverDisplaced) {
  queue_many(20, {.priority = Priority::low});
  queue_many(20, {});
  queue_many(3, {.key = 1});
  EXPECT_EQ(overflow({.key = 2}).verdict.outcome, Outcome::rejected);
}

TEST_F(Scheduling, DiscardOldestSparesALightKeyItsOldest) {
  set({.policy = Policy::discard_oldest});
  queue_at(0s, {.key = 1});
  const Task* const own_oldest = queue_many(9, {.key = 2}).front();
  const detail::Notice notice = overflow({.key = 2});
  EXPECT_EQ(notice.task.get(), own_oldest);
  EXPECT_EQ(notice.verdict, (Verdict{Outcome::discarded, Cause::pool_full}));
}

TEST_F(Scheduling, FifoHasNoSharingPrioritiesOrReserve) {
  set({.max = 32, .order = Order::fifo});
  serve_one(0s, {.key = 2, .group = 2});
  EXPECT_EQ(fill(0s, {.key = 1, .group = 1}), 32U);
  const Task* const oldest = next_at(0s);
  queue_many(20, {.key = 1, .group = 1});
  queue_at(0s, {.key = 2, .group = 2, .priority = Priority::high});
  lose(10, 1s, {.key = 1, .group = 1});
  EXPECT_EQ(overflow({.key = 2, .group = 2, .priority = Priority::high}, 1s).verdict.outcome,
            Outcome::rejected);
  EXPECT_EQ(next_at(1s), oldest);
}

TEST_F(Scheduling, AGroupThatIsAloneGetsEveryWorker) {
  serve_one(0s, {.group = 2});
  EXPECT_EQ(fill(2min, {.group = 1}), 64U);
}

TEST_F(Scheduling, TheReserveOutlastsAStall) {
  serve_one(0s, {.group = 2});
  EXPECT_EQ(fill(30s, {.group = 1}), 60U);
  EXPECT_EQ(next_at(50min), nullptr);
  EXPECT_EQ(stats_at(50min).reserved, 4U);
  EXPECT_EQ(fill(50min, {.group = 2}), 4U);
}

TEST_F(Scheduling, ASmallPoolKeepsAReserveOnlyOnceAnotherGroupHasLostForLackOfOne) {
  set({.max = 4});
  serve_one(0s, {.group = 2});
  EXPECT_EQ(fill(0s, {.group = 1}), 4U);
  lose(1, 1s, {.group = 2});
  std::ignore = ledger.finish(*started[0], true, start + 2s);
  EXPECT_EQ(next_at(2s), nullptr);
}

TEST_F(Scheduling, GroupsAreChargedForTasksThatStillRun) {
  start_at(1s, queue_at(0s, {.group = 7}));
  start_at(2s, queue_at(0s, {.group = 7}));
  std::ignore = ledger.finish(*started[0], true, start + 3s);
  abandon_at(3s, queue_at(3s, {.group = 7}));
  const std::vector stats = ledger.group_stats(start + 5s);
  ASSERT_EQ(stats.size(), 1U);
  EXPECT_EQ(stats[0].group, 7);
  EXPECT_EQ(stats[0].active, 1U);
  EXPECT_EQ(stats[0].busy_seconds, 5);
  EXPECT_EQ(stats[0].losses[Loss::abandoned], 1U);
}

TEST(Flow, ForgetsIdleChildrenHoweverManyKeysAreInvented) {
  detail::Flow parent;
  const auto use = [&](std::uint64_t key) -> detail::Flow& {
    detail::Flow& child = parent.child(key);
    child.add_active();
    child.update();
    return child;
  };
  use(0);
  for (std::uint64_t key = 1; key < 10'000; ++key) {
    detail::Flow& child = use(key);
    child.remove_active(1ms, true);
    child.update();
    ASSERT_LE(parent.children().size(), 16U);
  }
}

TEST(FairQueue, HandsOutEachWaitingTicketOnceAndTheHighestPriorityFirst) {
  using Sharing = detail::FairQueue::Sharing;
  enum class Is : std::uint8_t { out, waiting, active };
  Dice dice(1);
  detail::FairQueue queue;
  std::vector<detail::Ticket> tickets(300);
  std::vector states(tickets.size(), Is::out);
  const auto state_of = [&](const detail::Ticket* ticket) -> Is& {
    return states.at(ticket - tickets.data());
  };
  const auto any_group = [](std::uint64_t) { return true; };

  for (Instant now = start; now < start + 30s; now += 1ms) {
    detail::Ticket& ticket = tickets[dice.below(tickets.size())];
    if (state_of(&ticket) == Is::out) {
      ticket.set_share(
          {.key = dice.below(dice.pick({2, 40})),
           .subkey = dice.pick({0U, 0U, 1U}),
           .group = dice.pick<std::uint16_t>({0, 0, 1, 2}),
           .priority = dice.pick({Priority::low, Priority::normal, Priority::normal, Priority::high})});
      if (const detail::Ticket* victim = queue.victim_for(ticket.share())) {
        ASSERT_EQ(state_of(victim), Is::waiting);
        ASSERT_NE(victim->share().key, 0U);
        ASSERT_LE(victim->share().priority, ticket.share().priority);
      }
      queue.add_waiting(ticket);
      state_of(&ticket) = Is::waiting;
    } else {
      if (dice.one_in(4)) queue.note_loss(ticket.share(), 10ms, {now + 5ms});
      queue.remove(ticket, dice.below(50) * 1ms, dice.one_in(2));
      state_of(&ticket) = Is::out;
    }
    std::optional<Priority> highest;
    for (const detail::Ticket& each : tickets) {
      if (state_of(&each) == Is::waiting) highest = std::max(highest, std::optional(each.share().priority));
    }
    detail::Ticket* const next = queue.next(dice.pick({Sharing::groups, Sharing::keys}), any_group, now);
    ASSERT_EQ(next != nullptr ? std::optional(next->share().priority) : std::nullopt, highest);
    if (next == nullptr || !dice.one_in(4)) continue;
    ASSERT_EQ(std::exchange(state_of(next), Is::active), Is::waiting);
    queue.make_active(*next);
  }
}

}  // namespace
}  // namespace spillway::test
