#include "pool/fixtures.hpp"
#include "pool/traffic.hpp"

namespace spillway::test {
namespace {

// Sixteen workers and tasks of 20 ms can do 800 a second.
constexpr World sixteen{.pool = {.max = 16}};
constexpr double capacity = 800;
constexpr Work usual{.sleep = 20ms};
constexpr std::uint64_t light = 10'000;  // a key

constexpr Stream hellos{.per_second = 100, .call = {.share = {.key = light, .group = 1}}};

bool is_light(const CallOutcome& outcome) { return outcome.call.share.key >= light; }

double exponential(Dice& dice) { return dice.exponential(); }
double bimodal(Dice& dice) { return dice.one_in(10) ? 5.5 : 0.5; }

TEST(Overload, FifoServesOnlyThoseWhoAreAboutToLeave) {
  const World released{.pool = {.max = 16, .order = Order::fifo, .limit = Limit::fixed}};
  const Work stubborn{.sleep = 20ms, .is_stubborn = true};
  EXPECT_LT(Outcomes(released, {{2 * capacity, {.work = stubborn}}}).goodput(), 0.05 * capacity);
  const Outcomes mixed(released, {{2 * capacity, {.work = usual}}, hellos});
  EXPECT_LT(mixed.of_group(0).goodput(), 0.8 * capacity);
  EXPECT_EQ(mixed.where(&CallOutcome::overtook).count(), 0U);
}

TEST(Overload, KeepsFullCapacityAndShortWaits) {
  for (const std::size_t clients : {1, 20, 100, 300, 1000, 100'000}) {
    for (const double load : {1.2, 2.0, 5.0}) {
      SCOPED_TRACE(testing::Message() << load << " times capacity, from " << clients);
      const Work work{.sleep = 20ms, .is_stubborn = true};
      const Outcomes run(sixteen, {{load * capacity, {.work = work}, clients, 0s, 15s}});
      EXPECT_GE(run.goodput(5s, 15s), 0.95 * capacity);
      EXPECT_LE(run.due_from(5s, 14s).percentile_ms(99), load >= 2 ? 80 : 1000);
    }
  }
}

TEST(Overload, NeedsNoMorePatienceThanTwiceTheTask) {
  for (const std::size_t clients : {1, 250}) {
    for (const Duration task : {5ms, 40ms, 500ms}) {
      SCOPED_TRACE(testing::Message() << in_milliseconds(task) << " ms, from " << clients);
      const double most = 16 / in_seconds(task);
      const Call call{.work = {.sleep = task}, .patience = 2 * task};
      EXPECT_GE(
          Outcomes(sixteen, {{2 * most, call, clients, 0s, 1000 * task}}).goodput(20 * task, 1000 * task),
          0.95 * most);
    }
  }
}

TEST(Overload, LearnsFromRefusalsWhenClientsGiveUpSilently) {
  for (const std::size_t clients : {1, 250}) {
    const Outcomes run(sixteen, {{2 * capacity, {.work = usual, .closes = false}, clients}});
    EXPECT_GE(run.goodput(1500ms), 0.95 * capacity) << clients;
  }
}

TEST(Overload, ServesTasksThatTakeMostOfTheirClientsPatience) {
  constexpr double most = 64 / 0.7;
  for (const std::size_t clients : {1, 250}) {
    EXPECT_GE(Outcomes({}, {{1.2 * most, {.work = {.sleep = 700ms}}, clients}}).goodput(), 0.95 * most)
        << clients;
  }
}

TEST(Overload, BelowCapacityNothingIsLostOrOvertaken) {
  const Outcomes run(sixteen, {{0.8 * capacity, {.work = usual}, 20}});
  EXPECT_EQ(run.served_share(), 1);
  EXPECT_EQ(run.where(&CallOutcome::overtook).count(), 0U);
}

TEST(Overload, FollowsASlowdownAndRecoversWithinTwoSeconds) {
  const double rate = 0.8 * capacity;
  const Outcomes run(sixteen, {{rate, {.work = usual}, 1, 0s, 5s},
                               {rate, {.work = {.sleep = 100ms}}, 1, 5s, 15s},
                               {rate, {.work = usual}, 1, 15s}});
  EXPECT_GE(run.goodput(5s, 15s), 0.95 * capacity / 5);
  EXPECT_EQ(run.due_from(17s).served_share(), 1);
  EXPECT_EQ(run.due_from(17s).where(&CallOutcome::overtook).count(), 0U);
}

TEST(Overload, RetriesDoNotOutlastASpike) {
  const Call call{.work = usual, .retries = 3};
  const Outcomes run(sixteen, {{0.7 * capacity, call, 250}, {2.3 * capacity, call, 250, 5s, 10s}});
  EXPECT_EQ(run.due_from(13s).served_share(), 1);
  EXPECT_LE(run.due_from(13s).percentile_ms(99), 60);
}

TEST(Overload, ImpatientVisitorsDoNotStarvePatientConnections) {
  for (const std::size_t clients : {1, 250}) {  // the first has the connections' own key
    const Outcomes run(sixteen, {{20, {.work = usual, .patience = 150ms}, clients}},
                       closed_loop(200, {.work = usual}));
    const Outcomes patient = run.where([](const CallOutcome& each) { return each.call.patience > 1s; });
    EXPECT_EQ(patient.served_share(), 1) << clients;
    EXPECT_LE(patient.percentile_ms(100), 1000) << clients;
  }
}

TEST(Overload, OneClientsTinyPatienceDoesNotTurnTheOrderForOthers) {
  for (const Duration patience : {1ms, 15ms, 100ms}) {
    const Outcomes run(sixteen, {{1000, {.work = usual, .share = {.key = light}, .patience = patience}}},
                       closed_loop(200, {.work = usual}));
    EXPECT_EQ(run.of_key(1).served_share(), 1) << in_milliseconds(patience);
    EXPECT_LE(run.of_key(1).percentile_ms(100), 1000) << in_milliseconds(patience);
  }
}

TEST(SharingAmongGroups, AQuickOneIsServedBesideASlowOne) {
  const Outcomes run({}, {{3 * 128, {.work = {.sleep = 500ms}, .patience = 2s}}, hellos});
  EXPECT_EQ(run.of_group(1).served_share(), 1);
  EXPECT_LE(run.of_group(1).percentile_ms(99), 100);
  EXPECT_GE(run.of_group(0).goodput(), 0.9 * 128);
}

TEST(SharingAmongGroups, AQuickOneIsServedBesideOneThatStalls) {
  for (const Work work : {Work{.db = 5s}, Work{.sleep = 1h, .is_stubborn = true}}) {
    const Outcomes run(
        {}, {{300, {.work = usual}, 1, 0s, 2s}, {300, {.work = work, .patience = 3s}, 1, 2s}, hellos});
    EXPECT_EQ(run.of_group(1).served_share(), 1);
    EXPECT_LE(run.of_group(1).percentile_ms(99), 100);
  }
}

TEST(SharingAmongGroups, SeveralSlowOnesTogetherStillLeaveTheReserve) {
  std::vector streams{hellos};
  for (std::uint16_t group = 2; group < 7; ++group) {
    streams.push_back(
        {100, {.work = {.sleep = 1h, .is_stubborn = true}, .share = {.key = 1, .group = group}}, 1, 1s});
  }
  EXPECT_EQ(Outcomes({}, streams).of_group(1).served_share(), 1);
}

TEST(SharingAmongGroups, TheReserveDoesNotHandASlowGroupsShareToAQuickOne) {
  const Outcomes run(
      {},
      {{300, {.work = {.sleep = 300ms}}}, {3000, {.work = usual, .share = {.key = 1, .group = 2}}}, hellos});
  EXPECT_NEAR(run.of_group(0).goodput() * 0.3, 32, 3);
}

TEST(SharingAmongGroups, NothingIsReservedForOneThatIsNoLongerInUse) {
  Stream probe = hellos;
  probe.until = 100ms;
  EXPECT_GE(Outcomes({}, {{3 * 128, {.work = {.sleep = 500ms}}}, probe}).goodput(), 0.99 * 128);
}

TEST(SharingAmongGroups, ADownstreamIsSharedToo) {
  const Call query{.work = {.db = 2ms}, .share = {.key = light, .group = 1}};
  const Outcomes run({.pool = {.max = 200}}, {{120, {.work = {.db = 500ms}, .patience = 2s}}, {100, query}});
  EXPECT_GE(run.of_group(1).served_share(), 0.99);
  EXPECT_GE(run.of_group(0).goodput(), 0.9 * 40);
}

TEST(SharingAmongKeys, ALightOneIsServedBesideHeavyOnes) {
  struct Case {
    std::size_t workers;
    Stream heavy;
    double light_rate;
  };
  for (const auto& [workers, heavy, light_rate] :
       {Case{16, {3000, {.work = usual}}, 100}, Case{16, {3000, {.work = usual}, 20}, 100},
        Case{16, {6000, {.work = usual}, 20}, 100}, Case{16, {3000, {.work = usual}, 20}, 30},
        Case{16, {3000, {.work = usual, .retries = 3}}, 100}, Case{1, {3000, {.work = usual}}, 4}}) {
    SCOPED_TRACE(testing::Message() << workers << " workers, " << heavy.clients << " heavy, " << light_rate);
    const Outcomes run({.pool = {.max = workers}},
                       {heavy, {light_rate, {.work = usual, .share = {.key = light}}}});
    // Clients that ask for only half as much again take a second to tell from the light one.
    const bool is_close = heavy.per_second < 2 * light_rate * static_cast<double>(heavy.clients);
    EXPECT_GE(run.of_key(light).due_from(is_close ? 2s : 0s).served_share(), 0.99);
    EXPECT_LE(run.of_key(light).due_from(3s, 24s).percentile_ms(99), 60);
    EXPECT_GE(run.goodput(), 0.95 * 50 * static_cast<double>(workers));
  }
}

TEST(SharingAmongKeys, HeavyOnesGetEqualTimeWhateverTheirTasksCost) {
  for (const std::size_t workers : {1, 16}) {
    const auto rate = static_cast<double>(workers);
    const Outcomes run({.pool = {.max = workers}},
                       {{150 * rate, {.work = {.sleep = 10ms}}},
                        {30 * rate, {.work = {.sleep = 100ms}, .share = {.key = 2}}}});
    EXPECT_NEAR(run.of_key(1).goodput() * 0.01 / rate, 0.5, 0.1) << workers;
    EXPECT_NEAR(run.of_key(2).goodput() * 0.1 / rate, 0.5, 0.1) << workers;
  }
}

TEST(SharingAmongKeys, ManyLightOnesAreAllServedBesideAFewHeavyOnes) {
  const Outcomes run(
      sixteen, {{3000, {.work = usual}, 3}, {0.7 * capacity, {.work = usual, .share = {.key = light}}, 500}});
  EXPECT_GE(run.where(is_light).served_share(), 0.99);
}

TEST(SharingAmongKeys, ALightOneIsServedAmongManyThatAskForLittleMoreThanTheirShare) {
  const Outcomes run(sixteen, {{3 * capacity, {.work = usual, .patience = 100ms}, 300, 0s, 60s},
                               {7, {.work = usual, .share = {.key = light}}, 10, 3s, 60s}});
  EXPECT_GE(run.where(is_light).served_share(), 0.95);
}

TEST(SharingAmongKeys, EqualOnesAreServedEqually) {
  for (const std::size_t clients : {2, 20, 100}) {
    const Outcomes run(sixteen, {{2 * capacity, {.work = usual}, clients}});
    const double share = capacity / static_cast<double>(clients);
    for (std::uint64_t key = 1; key <= clients; ++key) {
      EXPECT_NEAR(run.of_key(key).goodput(), share, 0.35 * share) << key << " of " << clients;
    }
  }
}

TEST(SharingAmongKeys, SmallClosedLoopsDoNotStarveAHeavyOne) {
  std::vector calls = closed_loop(2, {.work = usual, .share = {.key = 2}});
  calls.push_back(closed_loop(1, {.work = usual, .share = {.key = 3}}).front());
  calls.push_back(closed_loop(1, {.work = usual, .share = {.key = 4}}).front());
  const Outcomes run({.pool = {.max = 1}}, {{100, {.work = usual}}}, calls);
  for (std::uint64_t key = 1; key <= 4; ++key) EXPECT_GE(run.of_key(key).goodput(), 50.0 / 5) << key;
}

TEST(SharingAmongKeys, InventedSubkeysGainNothing) {
  std::vector<Stream> streams{{1600, {.work = usual, .share = {.key = 2}}}};
  for (std::uint32_t name = 1; name <= 400; ++name) {
    streams.push_back({4, {.work = usual, .share = {.key = 1, .subkey = name}}});
  }
  const Outcomes run(sixteen, streams);
  EXPECT_NEAR(run.of_key(1).goodput(), capacity / 2, 0.05 * capacity);
  EXPECT_NEAR(run.of_key(2).goodput(), capacity / 2, 0.05 * capacity);
}

TEST(Priorities, TheLowestIsShedFirst) {
  const auto stream = [](double load, Priority priority) {
    return Stream{load * capacity, {.work = usual, .share = {.key = 1, .priority = priority}}};
  };
  const Outcomes run(sixteen,
                     {stream(2, Priority::low), stream(0.4, Priority::normal), stream(0.4, Priority::high)});
  const auto of = [&](Priority priority) {
    return run.where([=](const CallOutcome& each) { return each.call.share.priority == priority; });
  };
  EXPECT_EQ(of(Priority::high).served_share(), 1);
  EXPECT_EQ(of(Priority::normal).served_share(), 1);
  EXPECT_GE(run.goodput(), 0.95 * capacity);
}

TEST(AutomaticLimit, WithoutItComputingTasksSlowEachOtherPastTheirClientsPatience) {
  const Call call{.work = {.cpu = 20ms, .is_stubborn = true}};
  EXPECT_LT(Outcomes({.pool = {.max = 200, .limit = Limit::fixed}}, {{150, call}}).goodput(), 0.05 * 50);
}

TEST(AutomaticLimit, FindsTheCpusWithinFiveSeconds) {
  for (const std::size_t cpus : {1, 8}) {
    for (const auto spread : {static_cast<double (*)(Dice&)>(nullptr), exponential, bimodal}) {
      const double most = 20.0 * static_cast<double>(cpus);
      const Outcomes run({.pool = {.max = 64 * cpus}, .cpus = cpus},
                         {{3 * most, {.work = {.cpu = 50ms}}, 250, 0s, 65s, spread}});
      EXPECT_GE(run.goodput(5s, 65s), 0.9 * most) << cpus;
    }
  }
}

TEST(AutomaticLimit, KeepsTheCpuBusyWithTasksThatAlsoWait) {
  const Outcomes run({.pool = {.max = 400}},
                     {{600, {.work = {.cpu = 5ms, .sleep = 45ms}, .patience = 500ms}}});
  EXPECT_GE(run.goodput(), 0.9 * 200);
}

TEST(AutomaticLimit, FollowsAGroupFromComputingToSleepingAndBack) {
  const Call computes{.work = {.cpu = 20ms}};
  const Outcomes run({.pool = {.max = 200}}, {{150, computes, 1, 0s, 10s},
                                              {3000, {.work = {.sleep = 100ms}}, 1, 10s, 20s},
                                              {150, computes, 1, 20s, 40s}});
  EXPECT_GE(run.goodput(5s, 10s), 0.9 * 50);
  EXPECT_GE(run.goodput(15s, 20s), 0.95 * 2000);
  EXPECT_GE(run.goodput(25s, 40s), 0.9 * 50);
}

TEST(AutomaticLimit, AGroupThatComputesDoesNotThrottleOneThatWaits) {
  const Outcomes run(
      {}, {{60, {.work = {.cpu = 50ms}}}, {100, {.work = {.sleep = 100ms}, .share = hellos.call.share}}});
  EXPECT_GE(run.of_group(1).served_share(), 0.99);
  EXPECT_GE(run.of_group(0).goodput(), 0.9 * 20);
}

TEST(AutomaticLimit, GroupsThatComputeAlikeTakeTurns) {
  std::vector<Stream> streams;
  streams.reserve(5);
  for (std::uint16_t group = 0; group < 5; ++group) {
    streams.push_back({20, {.work = {.cpu = 50ms}, .share = {.key = 1, .group = group}, .patience = 200ms}});
  }
  const Outcomes run({}, streams);
  EXPECT_GE(run.goodput(), 0.85 * 20);
  for (std::uint16_t group = 0; group < 5; ++group) EXPECT_GE(run.of_group(group).goodput(), 2) << group;
}

TEST(AutomaticLimit, OneVeryLongTaskDoesNotHoldUpTheShortOnes) {
  const Call endless{.due = 6s, .work = {.cpu = 60s}, .share = {.key = 2}, .patience = 60s};
  EXPECT_GE(Outcomes({}, {{300, {.work = {.cpu = 10ms}}}}, {endless}).goodput(8s), 0.45 * 100);
}

TEST(AutomaticLimit, KeepsTheLineForADownstreamShort) {
  for (const auto spread : {static_cast<double (*)(Dice&)>(nullptr), exponential}) {
    const Call call{.work = {.db = 100ms}, .patience = 600ms, .closes = false};
    const Outcomes run({.pool = {.max = 200}}, {{800, call, 1, 0s, 25s, spread}});
    EXPECT_GE(run.goodput(), 0.95 * 200);
    EXPECT_EQ(run.due_from(5s).where([](const CallOutcome& each) { return each.status == 504; }).count(), 0U);
  }
}

TEST(AutomaticLimit, RecoversFromSilentClientsOnceTheTasksThatBeganHaveEnded) {
  EXPECT_GE(Outcomes({}, {{60, {.work = {.cpu = 50ms}, .closes = false}, 1, 0s, 40s}}).goodput(15s, 40s),
            0.95 * 20);
}

TEST(AutomaticLimit, HoldsNothingBackWithoutALoss) {
  const std::vector burst(60, Call{.work = {.cpu = 10ms}});
  EXPECT_GE(Outcomes({}, {}, burst).percentile_ms(0), 600) << "they share the CPU to the end";
}

TEST(AutomaticLimit, BoundsTasksThatSlowEachOtherOutOfSightAndLetsGoAfterwards) {
  for (const bool is_stubborn : {false, true}) {
    const Outcomes run({}, {{60, {.work = {.remote = 50ms, .is_stubborn = is_stubborn}}, 1, 0s, 60s},
                            {500, {.work = {.sleep = 100ms}}, 1, 60s, 80s}});
    EXPECT_GE(run.goodput(10s, 60s), 0.85 * 20) << is_stubborn;
    EXPECT_GE(run.due_from(70s).served_share(), 0.99) << is_stubborn;
  }
}

TEST(AutomaticLimit, DoesLittleHarmToTasksThatAreSimplyTooSlow) {
  const std::vector<Stream> streams{{50, {.work = {.sleep = 2s}}, 1, 0s, 120s, exponential}};
  const double unlimited = Outcomes({.pool = {.limit = Limit::fixed}}, streams).goodput(0s, 120s);
  EXPECT_GE(Outcomes({}, streams).goodput(0s, 120s), 0.9 * unlimited);
}

}  // namespace
}  // namespace spillway::test
