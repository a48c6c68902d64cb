#include "os/process.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>

namespace spillway::detail::os {

ProcessMemory process_memory() {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return {mapped * page, resident * page};
}

std::optional<std::size_t> thread_count() {
  struct stat tasks{};
  if (stat("/proc/self/task", &tasks) != 0) return std::nullopt;
  return tasks.st_nlink - 2;
}

std::size_t open_descriptors() {
  constexpr const char* folder = "/proc/self/fd";
  // From Linux 6.2 its size is the count, which spares each scrape a walk over every connection.
  if (struct stat status{}; stat(folder, &status) == 0 && status.st_size > 0) return status.st_size;
  std::error_code none_left;
  return std::distance(std::filesystem::directory_iterator(folder, none_left), {});
}

std::size_t descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace spillway::detail::os
