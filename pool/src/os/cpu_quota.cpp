#include "os/cpu_quota.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include <spillway/pool_options.hpp>
#include <spillway/this_thread.hpp>

namespace spillway {
namespace detail {
namespace {

std::size_t quota_of_group(const std::filesystem::path& group) {
  long long quota = 0;  // stays 0 for "max", and is -1 for none in v1
  long long period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? static_cast<std::size_t>((quota + period - 1) / period) : unbounded;
}

}  // namespace

std::size_t cpu_quota(std::istream& membership, const std::filesystem::path& mount) {
  std::size_t tightest = unbounded;
  std::string hierarchy;
  std::string controllers;  // empty in v2; in v1 also the name of the hierarchy's folder
  std::string path;
  while (std::getline(membership, hierarchy, ':') && std::getline(membership, controllers, ':') &&
         std::getline(membership, path)) {
    std::filesystem::path group = mount / controllers;
    tightest = std::min(tightest, quota_of_group(group));
    for (const auto& child : std::filesystem::path(path).relative_path()) {
      tightest = std::min(tightest, quota_of_group(group /= child));
    }
  }
  return tightest;
}

}  // namespace detail

std::size_t usable_cpus() {
  cpu_set_t allowed;
  const std::size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                               ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                               : std::max(1U, std::thread::hardware_concurrency());
  std::ifstream membership("/proc/self/cgroup");
  return std::min(cpus, detail::cpu_quota(membership, "/sys/fs/cgroup"));
}

}  // namespace spillway
