#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include <spillway/this_thread.hpp>

#include "os/cpu_quota.hpp"
#include "pool/fixtures.hpp"

namespace spillway::test {
namespace {

class CpuQuota : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(mount); }

  void write(const std::filesystem::path& file, std::string_view content) const {
    std::filesystem::create_directories((mount / file).parent_path());
    std::ofstream(mount / file) << content << '\n';
  }

  [[nodiscard]] std::size_t quota_for(const std::string& membership) const {
    std::istringstream lines(membership);
    return detail::cpu_quota(lines, mount);
  }

  std::filesystem::path mount = testing::TempDir() + "spillway-cgroup-" + std::to_string(getpid());
};

TEST_F(CpuQuota, Version2TakesTheTightestAncestorRoundedUp) {
  write("pod/cpu.max", "250000 100000");
  write("pod/app/cpu.max", "max 100000");
  write("pod/small/cpu.max", "5000 100000");
  EXPECT_EQ(quota_for("0::/pod/app\n"), 3U);
  EXPECT_EQ(quota_for("0::/pod/small\n"), 1U);
  EXPECT_EQ(quota_for("0::/\n"), unbounded);
}

TEST_F(CpuQuota, Version1ReadsTheCpuHierarchy) {
  write("cpu,cpuacct/cpu.cfs_quota_us", "-1");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000");
  write("cpu,cpuacct/app/cpu.cfs_quota_us", "200000");
  write("cpu,cpuacct/app/cpu.cfs_period_us", "100000");
  EXPECT_EQ(quota_for("5:memory:/app\n4:cpu,cpuacct:/app\n1:name=systemd:/\n"), 2U);
  EXPECT_EQ(quota_for("4:cpu,cpuacct:/\n"), unbounded);
}

TEST_F(CpuQuota, AContainerFindsItsOwnGroupAtTheTop) {
  write("cpu.max", "400000 100000");
  EXPECT_EQ(quota_for("0::/docker/1234\n"), 4U);
}

TEST_F(CpuQuota, WhatCannotBeReadLimitsNothing) {
  write("cpu.max", "100000 0");
  EXPECT_EQ(quota_for("0::/\n"), unbounded);
  EXPECT_EQ(quota_for("nonsense"), unbounded);
}

TEST(UsableCpus, FollowsTheAffinity) {
  auto cpus = Executor().submit([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    EXPECT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    return usable_cpus();
  });
  EXPECT_EQ(cpus.get(), 1U);
}

}  // namespace
}  // namespace spillway::test
