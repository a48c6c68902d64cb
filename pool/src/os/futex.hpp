#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

#include <spillway/clock.hpp>
#include <spillway/this_thread.hpp>

// std::atomic::wait would do, but it takes no deadline, and spins and yields on its own terms.
namespace spillway::detail {

// Sleeps if the word holds `expected`. May return early for no reason; false only if the deadline has passed.
inline bool futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Instant deadline) noexcept {
  const Duration since_boot = std::max(deadline.time_since_epoch(), Duration::zero());
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(since_boot);
  const timespec until{.tv_sec = seconds.count(), .tv_nsec = (since_boot - seconds).count()};
  return syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == never ? nullptr : &until,
                 nullptr, FUTEX_BITSET_MATCH_ANY) == 0 ||
         errno != ETIMEDOUT;
}

// Uses only the word's address, so the word may be gone by now.
inline void futex_wake(std::atomic<std::uint32_t>* word, int threads) noexcept {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads);
}

// On a single CPU, the thread that we wait for cannot run while we spin.
inline bool spinning_can_help() noexcept {
  static const bool several_cpus = usable_cpus() > 1;
  return several_cpus;
}

// Some tens of nanoseconds of doing nothing.
inline void relax_cpu() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Keeps the processor from starting on what follows before it is sure to get there. On Arm, relax_cpu() does.
inline void stop_speculation() noexcept {
#ifdef __x86_64__
  __builtin_ia32_lfence();
#endif
}

}  // namespace spillway::detail
