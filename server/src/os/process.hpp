#pragma once

#include <cstddef>
#include <optional>

// What the system says of this process.
namespace spillway::detail::os {

struct ProcessMemory {
  std::size_t virtual_bytes = 0;
  std::size_t resident_bytes = 0;
};

// Zeros if /proc cannot be read.
ProcessMemory process_memory();
// Nothing if /proc cannot be read.
std::optional<std::size_t> thread_count();

std::size_t open_descriptors();
std::size_t descriptor_limit();
// Raises that limit as far as the process may.
void raise_descriptor_limit();

}  // namespace spillway::detail::os
