#pragma once

#include <vector>

#include "ledger.hpp"
#include "pool/fixtures.hpp"

namespace spillway::test {

inline constexpr Instant start = Instant{} + 1h;

// A Ledger on one CPU, whose times are given from `start`.
class LedgerRules : public testing::Test {
 protected:
  void TearDown() override {
    std::ignore = ledger.interrupt_all(Cause::shut_down, start + 1h);
    for (const TaskRef& task : ledger.running()) std::ignore = ledger.finish(*task, true, start + 1h);
    EXPECT_TRUE(ledger.empty());
    EXPECT_EQ(ledger.next_due(), never);
  }

  void set(const PoolOptions& options) { ledger.change_settings(resolve(options), start); }

  Task& open_at(Duration time, const Share& share) {
    const auto task = make_ref<Probe>();
    task->set_share(share);
    return ledger.open(task, start + time);
  }

  Task& queue_at(Duration time, const Share& share = {}) {
    Task& task = open_at(time, share);
    ledger.enqueue(task);
    return task;
  }

  void start_at(Duration time, Task& task) {
    ledger.start_on_worker(task, start + time);
    started.emplace_back(task);
  }

  void abandon_at(Duration time, Task& task) {
    std::ignore = ledger.interrupt(task, Cause::abandoned, start + time);
  }

  detail::Notice::Kind due_at(Duration time) { return ledger.take_due(start + time).kind; }
  const Task* next_at(Duration time) { return ledger.next_queued(start + time); }
  PoolStats stats_at(Duration time) const { return ledger.stats(start + time); }

  detail::Ledger ledger{{}, true, [] { return 1; }};
  std::vector<TaskRef> started;
};

}  // namespace spillway::test
