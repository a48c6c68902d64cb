#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <new>

#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

std::atomic<long> allocations;
std::atomic<long> clock_readings;

long rise_of(const std::atomic<long>& counter, const std::function<void()>& action) {
  const long before = counter;
  action();
  return counter - before;
}

// Offers tasks that capture `Bytes`, in rounds that fit the queue. It waits without reading a clock.
template <std::size_t Bytes>
void keep_busy(Executor& pool, int rounds) {
  const std::array<char, Bytes> captured{};
  for (int round = 0; round < rounds; ++round) {
    for (int task = 0; task < 99; ++task) pool.execute([captured] { return captured[0]; });
    pool.submit([captured] { return captured[0]; }).get();
  }
}

TEST(Cost, SmallFunctionsAllocateNothingOnceWarm) {
  Executor pool({.max = 1});
  const Gate gate;
  pool.execute(gate);
  offer_copies(pool, 1000, nothing);  // more tasks at once than will ever be again
  gate.open();
  ASSERT_TRUE(reaches(pool, {1, 0, 0}));
  keep_busy<80>(pool, 10);
  EXPECT_EQ(rise_of(allocations, [&] { keep_busy<80>(pool, 100); }), 0);
  EXPECT_EQ(rise_of(allocations, [&] { keep_busy<1024>(pool, 1); }), 100);
}

TEST(Cost, APoolReadsNoClockUnlessAskedTo) {
  const auto readings_for_100_tasks = [](bool timings) {
    return rise_of(clock_readings, [&] {
      Executor pool({.max = 2}, {.timings = timings});
      keep_busy<8>(pool, 1);
      std::ignore = pool.stats();
    });
  };
  EXPECT_EQ(readings_for_100_tasks(false), 0);
  EXPECT_GE(readings_for_100_tasks(true), 200);
}

TEST(Cost, APoolStartsItsTimerThreadWithItsFirstDeadline) {
  Executor pool({.max = 1});
  pool.submit(nothing).get();
  const auto threads = threads_in_process();
  for (int task = 0; task < 3; ++task) pool.submit(nothing, Clock::now() + 1h).get();
  EXPECT_EQ(threads_in_process(), threads + 1);
}

long context_switches_of_other_threads() {
  rusage all{};
  rusage own{};
  getrusage(RUSAGE_SELF, &all);
  getrusage(RUSAGE_THREAD, &own);
  return all.ru_nvcsw - own.ru_nvcsw;
}

// Workers spin for a moment before they sleep, so this looks for one whole stretch in which nothing stirs.
TEST(Cost, AnIdlePoolUsesNoCpu) {
  Executor pool(
      {.core = 4, .max = 8, .queue = 0, .keep_alive = 1h, .request_timeout = 1h, .stuck_after = 1h});
  const Gate gate;
  offer_copies(pool, 8, gate);
  gate.open();
  ASSERT_TRUE(reaches(pool, {8, 0, 0}));
  // ThreadSanitizer has a thread of its own, which wakes ten times a second.
  const auto activity = [&] {
    return std::pair(pool.cpu_time(), sanitized ? 0 : context_switches_of_other_threads());
  };
  EXPECT_TRUE(eventually([&] {
    const auto before = activity();
    std::this_thread::sleep_for(300ms);
    return activity() == before;
  }));
}

}  // namespace
}  // namespace spillway::test

// These replace the system's for the whole program, which is why these tests have one of their own.

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++spillway::test::allocations;
  if (void* const memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  ++spillway::test::allocations;
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(alignment), size) == 0) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
  std::free(memory);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the system's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_THREAD_CPUTIME_ID) ++spillway::test::clock_readings;
  return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
}
