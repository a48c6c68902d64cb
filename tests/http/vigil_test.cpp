#include "net/vigil.hpp"

#include <gtest/gtest.h>

#include <random>

namespace spillway::test {
namespace {

// The share of 100,000 gaps between requests through which the loop stays awake.
template <class Gaps>
double share_awake(Gaps next_gap) {
  constexpr int gaps = 100'000;
  detail::Vigil vigil;
  Instant now;
  int awake = 0;
  for (int count = 0; count < gaps; ++count) {
    const Duration gap = next_gap();
    if (vigil.begin(now)) {
      ++awake;
      EXPECT_TRUE(vigil.goes_on(now, false));
      EXPECT_FALSE(vigil.goes_on(now + gap, gap < detail::Vigil::longest));
    }
    now += gap;
  }
  return static_cast<double>(awake) / gaps;
}

TEST(Vigil, IsKeptForAClientThatSendsOneRequestAfterAnother) {
  int count = 0;
  EXPECT_GT(share_awake([&count] { return std::chrono::microseconds(++count % 100 == 0 ? 500 : 30); }), 0.95);
}

TEST(Vigil, LastsForAsLongAsConnectionsKeepComing) {
  constexpr Duration gap = detail::Vigil::longest / 2;
  detail::Vigil vigil;
  Instant now;
  vigil.renew(now);
  ASSERT_TRUE(vigil.begin(now));
  for (int connection = 0; connection < 10; ++connection) {
    ASSERT_TRUE(vigil.goes_on(now += gap, false));
    vigil.renew(now);
  }
  EXPECT_FALSE(vigil.goes_on(now + detail::Vigil::longest, false));
}

TEST(Vigil, IsSeldomKeptForTrafficThatComesAtRandom) {
  std::mt19937 random(1);
  for (const double per_second : {100.0, 2000.0, 10'000.0}) {
    std::exponential_distribution<> seconds(per_second);
    const auto gap = [&] {
      return std::chrono::round<Duration>(std::chrono::duration<double>(seconds(random)));
    };
    EXPECT_LT(share_awake(gap), 0.02) << per_second;
  }
}

}  // namespace
}  // namespace spillway::test
