#include "pool/dice.hpp"
#include "pool/ledger_fixture.hpp"

namespace spillway::test {
namespace {

using detail::Destination;
using detail::Notice;

template <class Visitor>
void for_each_small_pool(Visitor visit) {
  constexpr std::size_t most = 4;
  for (std::size_t digits = 0; digits < most * most * most * most * most * most * most; ++digits) {
    auto digit = [rest = digits]() mutable { return std::exchange(rest, rest / most) % most; };
    PoolSettings settings{.core = digit(), .max = digit(), .queue = digit()};
    const detail::Load load{.workers = digit(), .active = digit(), .queued = digit(), .limit = digit()};
    const bool possible = settings.core <= settings.max && load.active <= load.workers && load.limit >= 1 &&
                          load.limit <= settings.max;
    if (!possible) continue;
    for (const Growth growth : {Growth::queue_first, Growth::workers_first}) {
      settings.growth = growth;
      visit(settings, load);
    }
  }
}

TEST(AdmissionRules, KeepEveryBoundAndWasteNoRoom) {
  for_each_small_pool([](const PoolSettings& settings, const detail::Load& load) {
    const bool may_start = load.active < load.limit && load.workers < settings.max;
    const bool may_reuse = load.active < load.limit && load.active < load.workers;
    const bool may_queue = load.workers > 0 && load.queued < settings.queue;
    const bool starts_early = settings.growth == Growth::workers_first || load.workers < settings.core;
    switch (admit(settings, load)) {
      case Destination::new_worker:
        EXPECT_TRUE(may_start && (load.workers < settings.core || !may_reuse) &&
                    (starts_early || !may_queue));
        break;
      case Destination::idle_worker:
        EXPECT_TRUE(may_reuse && load.workers >= settings.core);
        break;
      case Destination::queue:
        EXPECT_TRUE(may_queue && !may_reuse && !(may_start && starts_early));
        break;
      case Destination::policy:
        EXPECT_FALSE(may_start || may_reuse || may_queue);
    }
  });
}

TEST(DueHeap, AgreesWithAPlainSearch) {
  Dice dice(1);
  std::vector<Probe> tasks(200);
  std::vector<Instant> dues(tasks.size(), never);
  detail::DueHeap heap;
  for (int step = 0; step < 20'000; ++step) {
    std::size_t chosen = dice.below(tasks.size());
    if (dice.one_in(2)) {
      const Instant due = dice.one_in(20) ? never : start + std::chrono::milliseconds(dice.below(1000));
      heap.look_by(tasks[chosen], due);
      dues[chosen] = std::min(dues[chosen], due);
    } else {
      if (dice.one_in(2) && heap.earliest() != never) {
        chosen =
            std::ranges::find_if(tasks, [&](Task& task) { return &task == &heap.top(); }) - tasks.begin();
        ASSERT_EQ(dues[chosen], heap.earliest());
      }
      heap.remove(tasks[chosen]);
      dues[chosen] = never;
    }
    ASSERT_EQ(heap.earliest(), std::ranges::min(dues));
  }
}

TEST_F(LedgerRules, TheQueueTimeoutFiresOnTheDot) {
  set({.queue_timeout = 5s});
  const Task* const task = &queue_at(1s);
  EXPECT_EQ(ledger.next_due(), start + 6s);
  EXPECT_EQ(due_at(6s - 1ns), Notice::Kind::none);
  const Notice notice = ledger.take_due(start + 6s);
  EXPECT_EQ(notice.task.get(), task);
  EXPECT_EQ(notice.verdict, (Verdict{Outcome::expired, Cause::timed_out}));
  EXPECT_EQ(stats_at(6s).queued, 0U);
}

TEST_F(LedgerRules, APromisedTaskIsSparedTheQueueTimeoutButNotItsDeadline) {
  set({.queue_timeout = 5s, .request_timeout = 30s});
  ledger.promise(queue_at(0s), start);
  EXPECT_EQ(due_at(29s), Notice::Kind::none);
  EXPECT_EQ(due_at(30s), Notice::Kind::settle);
}

TEST_F(LedgerRules, TheDeadlineCountsFromSubmissionAndStucknessFromTheStart) {
  set({.queue_timeout = 5s, .request_timeout = 30s, .stuck_after = 60s});
  start_at(4s, queue_at(0s));
  EXPECT_EQ(due_at(29s), Notice::Kind::none);
  EXPECT_EQ(due_at(30s), Notice::Kind::stop);
  EXPECT_EQ(due_at(63s), Notice::Kind::none);
  EXPECT_EQ(ledger.take_due(start + 64s).running_for, 60s);
  EXPECT_EQ(due_at(1h), Notice::Kind::none);
  EXPECT_EQ(stats_at(1h).stuck, 1U);
}

TEST_F(LedgerRules, AChangedQueueTimeoutAppliesToThoseThatWait) {
  set({.queue_timeout = 5s});
  queue_at(0s);
  set({.queue_timeout = 20s});
  EXPECT_EQ(due_at(5s), Notice::Kind::none);
  set({.queue_timeout = 10s});
  EXPECT_EQ(due_at(10s), Notice::Kind::settle);
}

TEST_F(LedgerRules, AnOverridingDeadlineMayOutlastThePools) {
  set({.request_timeout = 1s});
  const auto task = make_ref<Probe>();
  task->override_deadline(start + 9s);
  ledger.enqueue(ledger.open(task, start));
  EXPECT_EQ(due_at(8s), Notice::Kind::none);
  EXPECT_EQ(due_at(9s), Notice::Kind::settle);
}

TEST_F(LedgerRules, AnOpenEndedTaskNeitherExpiresNorStaysStuck) {
  set({.request_timeout = 30s, .stuck_after = 1s});
  start_at(0s, queue_at(0s));
  EXPECT_EQ(due_at(1s), Notice::Kind::stuck);
  EXPECT_TRUE(ledger.make_open_ended(*started[0]));
  EXPECT_EQ(due_at(1h), Notice::Kind::none);
  EXPECT_EQ(stats_at(1h).stuck, 0U);
}

TEST_F(LedgerRules, BeingToldToStopOutranksFailing) {
  Task& task = queue_at(0s);
  ledger.start_on_worker(task, start);
  EXPECT_TRUE(ledger.interrupt(task, Cause::timed_out, start));
  EXPECT_FALSE(ledger.interrupt(task, Cause::cancelled, start));
  EXPECT_EQ(ledger.finish(task, false, start).verdict, (Verdict{Outcome::expired, Cause::timed_out, true}));
}

}  // namespace
}  // namespace spillway::test
