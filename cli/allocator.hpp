#pragma once

#include <stop_token>

// glibc keeps what is freed, so after many connections or large bodies the process would stay at its largest.
// These give that memory back to the system. They act on the whole process, which is why no library has them.
namespace spillway::cli {

// Before any thread starts. Otherwise each of glibc's arenas may keep up to 64 MiB that no trim can reach.
void limit_retained_memory();

// For a thread of its own. It trims the heap after each burst of load, until it is told to stop.
void trim_after_bursts(const std::stop_token& stop);

}  // namespace spillway::cli
