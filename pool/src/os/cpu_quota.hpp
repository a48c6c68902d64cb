#pragma once

#include <cstddef>
#include <filesystem>
#include <istream>

namespace spillway::detail {

// The tightest CPU quota, in CPUs rounded up, of the groups that `membership` (/proc/self/cgroup) names under
// `mount` (/sys/fs/cgroup) and of their ancestors; `unbounded` if there is none. Reads cgroup v1 and v2.
std::size_t cpu_quota(std::istream& membership, const std::filesystem::path& mount);

}  // namespace spillway::detail
