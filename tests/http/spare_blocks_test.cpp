#include "http/spare_blocks.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "http/memory_budget.hpp"

namespace spillway::test {
namespace {

using detail::Block;
using detail::SpareBlocks;

constexpr std::size_t least_spare = SpareBlocks::smallest;

// As when that many bodies end.
void give_back(SpareBlocks& spares, std::size_t count, std::size_t size = least_spare) {
  while (count-- > 0) Block(static_cast<char*>(std::malloc(size)), {&spares, size}).reset();
}

std::vector<Block> take_all(SpareBlocks& spares, std::size_t size = least_spare) {
  std::vector<Block> blocks;
  while (Block block = spares.take(size)) blocks.push_back(std::move(block));
  return blocks;
}

TEST(SpareBlocks, KeepNoMoreThanTheirBound) {
  SpareBlocks spares(4 * least_spare - 1);
  give_back(spares, 1, 4 * least_spare);
  EXPECT_FALSE(spares.take(least_spare));
  give_back(spares, 10);
  EXPECT_EQ(take_all(spares).size(), 3);
}

TEST(SpareBlocks, WhatIsTakenOrFreedMakesRoomAgain) {
  SpareBlocks spares(3 * least_spare);
  give_back(spares, 10);
  spares.free_if_unwanted();
  give_back(spares, 10);
  const std::vector<Block> in_use = take_all(spares);
  EXPECT_EQ(in_use.size(), 3);
  give_back(spares, 10);
  EXPECT_EQ(take_all(spares).size(), 3);
}

TEST(SpareBlocks, TheBoundIsAnEighthOfTheBudgetAnd32MiBAtMost) {
  constexpr std::size_t size = 1UL << 20U;
  for (const auto& [limit, kept] : {std::pair{16, 2}, {4096, 32}}) {
    detail::MemoryBudget budget(limit * size);
    give_back(budget.spares(), 40, size);
    EXPECT_EQ(take_all(budget.spares(), size).size(), kept) << limit;
  }
}

TEST(SpareBlocks, SmallOnesTakeNoRoom) {
  SpareBlocks spares(least_spare);
  give_back(spares, 1, least_spare - 1);
  give_back(spares, 1);
  EXPECT_FALSE(spares.take(least_spare - 1));
  EXPECT_TRUE(spares.take(least_spare));
}

TEST(SpareBlocks, OneIsNeverTooSmallNorFarTooLarge) {
  constexpr std::size_t size = 16 * least_spare;
  SpareBlocks spares(size);
  give_back(spares, 1, size);
  EXPECT_FALSE(spares.take(size + 1));
  EXPECT_FALSE(spares.take(size / 8 - 1));
  EXPECT_EQ(spares.take(size / 8).get_deleter().size, size);
}

TEST(SpareBlocks, AreKeptOnlyWhileTheyAreWanted) {
  SpareBlocks spares(least_spare);
  give_back(spares, 1);
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(spares.take(least_spare));
    spares.free_if_unwanted();
  }
  spares.free_if_unwanted();
  EXPECT_FALSE(spares.take(least_spare));
}

}  // namespace
}  // namespace spillway::test
