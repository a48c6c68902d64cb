#include <spillway/batch.hpp>

#include <sched.h>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

// One task starts each worker, which is asleep by the time that the task's future is ready.
void start_sleeping_workers(Executor& pool) {
  while (pool.stats().workers < pool.stats().settings.max) pool.submit(nothing).get();
}

TEST(Batch, AdmitsAtOnceAndWakesOnFlush) {
  const Gate gate;
  Executor pool({.max = 3, .queue = 1});
  start_sleeping_workers(pool);
  Batch batch;
  for (int task = 0; task < 4; ++task) {
    EXPECT_EQ(batch.offer(pool, make_ref<Probe>(gate)), Admission::accepted);
  }
  EXPECT_EQ(batch.offer(pool, make_ref<Probe>()), Admission::rejected);
  EXPECT_EQ(counts(pool), (Counts{3, 3, 1}));
  EXPECT_EQ(gate.arrivals(), 0);
  batch.flush();
  EXPECT_TRUE(gate.reached_by(3));
  gate.open();
}

// There the woken worker takes the flusher's place, and leaves it to the flusher to wake the next.
TEST(Batch, ATaskThatBlocksDelaysNoOtherOnASingleCpu) {
  const std::jthread confined([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    Executor pool({.max = 3});
    start_sleeping_workers(pool);
    for (int round = 0; round < 20; ++round) {
      const Gate gate;
      const std::array probes{make_ref<Probe>(gate), make_ref<Probe>(gate), make_ref<Probe>(gate)};
      Batch batch;
      for (const auto& probe : probes) EXPECT_EQ(batch.offer(pool, probe), Admission::accepted);
      batch.flush();
      const bool all_started = gate.reached_by(3);
      gate.open();
      ASSERT_TRUE(all_started);
      for (const auto& probe : probes) EXPECT_TRUE(probe->await_verdict().started);
    }
  });
}

TEST(Batch, FlushesEachOfItsPoolsWhenItEnds) {
  const Gate gate;
  Executor first({.max = 1});
  Executor second({.max = 1});
  {
    Batch batch;
    for (Executor* pool : {&first, &second}) {
      start_sleeping_workers(*pool);
      EXPECT_EQ(batch.offer(*pool, make_ref<Probe>(gate)), Admission::accepted);
    }
  }
  EXPECT_TRUE(gate.reached_by(2));
  gate.open();
}

TEST(Batch, LeavesACallerRunToTheCaller) {
  Executor pool({.max = 1, .queue = 0, .policy = Policy::caller_runs});
  start_sleeping_workers(pool);
  Batch batch;
  const auto probe = make_ref<Probe>();
  EXPECT_EQ(batch.offer(pool, make_ref<Probe>()), Admission::accepted);
  ASSERT_EQ(batch.offer(pool, probe), Admission::caller_runs);
  EXPECT_EQ(probe->runs, 0);
  batch.flush();
  Batch::run_on_caller(pool, *probe);
  EXPECT_EQ(probe->verdict, (Verdict{.outcome = Outcome::caller_ran, .started = true}));
}

TEST(Batch, DiscardOldestPassesAPromisedTaskBy) {
  Executor pool({.max = 1, .queue = 1, .policy = Policy::discard_oldest});
  start_sleeping_workers(pool);
  const std::vector probes{make_ref<Probe>(), make_ref<Probe>(), make_ref<Probe>()};
  Batch batch;
  for (const auto& probe : probes) EXPECT_EQ(batch.offer(pool, probe), Admission::accepted);
  batch.flush();
  EXPECT_EQ(probes[0]->await_verdict().outcome, Outcome::completed);
  EXPECT_EQ(probes[1]->await_verdict().outcome, Outcome::discarded);
  EXPECT_EQ(probes[2]->await_verdict().outcome, Outcome::completed);
}

TEST(Batch, CancellingAPromisedTaskGivesItsWorkerToTheQueue) {
  Executor pool({.max = 1});
  start_sleeping_workers(pool);
  const auto promised = make_ref<Probe>();
  const auto queued = make_ref<Probe>();
  Batch batch;
  for (const auto& probe : {promised, queued}) EXPECT_EQ(batch.offer(pool, probe), Admission::accepted);
  EXPECT_TRUE(pool.cancel(*promised));
  EXPECT_EQ(promised->verdict, (Verdict{Outcome::cancelled, Cause::cancelled}));
  EXPECT_EQ(queued->await_verdict().outcome, Outcome::completed);
}

TEST(Batch, ShutdownRunsWhatWasNotFlushed) {
  Executor pool({.max = 2});
  start_sleeping_workers(pool);
  const auto probe = make_ref<Probe>();
  Batch batch;
  EXPECT_EQ(batch.offer(pool, probe), Admission::accepted);
  drain(pool);
  EXPECT_EQ(probe->runs, 1);
}

TEST(Task, IsSettledAfterItIsCountedAndItsWorkerIsFree) {
  struct Observer : Probe {
    explicit Observer(const Executor& observed) : pool(observed) {}
    void settle(const Verdict& given) noexcept override {
      seen = pool.stats();
      Probe::settle(given);
    }
    const Executor& pool;
    PoolStats seen;
  };
  Executor pool;
  const auto observer = make_ref<Observer>(pool);
  pool.offer(observer);
  EXPECT_TRUE(observer->await_verdict().started);
  EXPECT_EQ(observer->seen.active, 0U);
  EXPECT_EQ(observer->seen.tasks[Outcome::completed], 1U);
}

TEST(Task, IsListedWhileItRunsAndMayBecomeOpenEndedUntilItIsStopped) {
  const Gate gate;
  Executor pool({.max = 1});
  const auto probe = make_ref<Probe>(gate);
  pool.offer(probe);
  pool.execute(nothing);
  EXPECT_THAT(pool.running(), ElementsAre("probe"));
  EXPECT_TRUE(pool.make_open_ended(*probe));
  EXPECT_TRUE(pool.cancel(*probe));
  EXPECT_FALSE(pool.make_open_ended(*probe));
  gate.open();
}

TEST(Task, ItsDestructorMayOfferAnother) {
  struct Parent : Probe {
    explicit Parent(std::function<void()> action) : last_will(std::move(action)) {}
    ~Parent() override { last_will(); }
    std::function<void()> last_will;
  };
  Executor pool({.max = 1, .queue = 0});
  const auto child = make_ref<Probe>();
  pool.offer(make_ref<Parent>([&] { pool.offer(child); }));
  EXPECT_EQ(child->await_verdict().outcome, Outcome::completed);
}

}  // namespace
}  // namespace spillway::test
