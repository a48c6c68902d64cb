#pragma once

#include <iostream>

#include "http/fixture.hpp"

namespace spillway::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

// A sanitizer's allocator pads each block and keeps those that are freed.
inline bool can_judge_memory() {
  if (is_sanitized) std::cout << "[ NOT RUN  ] the check of resident memory, which a sanitizer distorts\n";
  return !is_sanitized;
}

// A well-behaved client, on a thread of its own, that must be served for as long as this lives.
class Witness {
 public:
  explicit Witness(const Address& address)
      : thread_([address](const std::stop_token& stop) { EXPECT_NO_THROW(keep_asking(address, stop)); }) {}

 private:
  static void keep_asking(const Address& address, const std::stop_token& stop) {
    do {
      Client client(address);
      for (int count = 0; count < 10; ++count, let_pass(5ms)) {
        const std::string number = std::to_string(count);
        ASSERT_EQ(client.ask(request("POST", "/echo", number)).body, number);
      }
    } while (!stop.stop_requested());
  }

  std::jthread thread_;
};

// What a server holds before it meets any client.
class Footprint {
 public:
  explicit Footprint(const Serving& server)
      : server_(server),
        descriptors_(server.process().descriptors()),
        resident_(server.process().resident_bytes()) {}

  void expect_peak_growth_within(std::size_t bytes) const {
    if (!can_judge_memory()) return;
    EXPECT_LE(server_.process().peak_resident_bytes(), resident_ + bytes + slack);
  }

  void expect_return(std::size_t bytes_kept = 0) const {
    const Process& process = server_.process();
    EXPECT_TRUE(reaches(server_, open_connections, 0));
    EXPECT_TRUE(reaches(server_, buffered_bytes, 0));
    // The first count may include a file that a thread was reading as it started.
    EXPECT_TRUE(eventually([&] { return process.descriptors() <= descriptors_; }))
        << process.descriptors() << " descriptors, from " << descriptors_;
    if (!can_judge_memory()) return;
    EXPECT_TRUE(eventually([&] { return process.resident_bytes() <= resident_ + bytes_kept + slack; }));
    std::cout << "resident KiB: " << resident_ / kib << " at first, " << process.peak_resident_bytes() / kib
              << " at most, " << process.resident_bytes() / kib << " at last\n";
  }

 private:
  static constexpr std::size_t slack = 8 * mib;  // code that is paged in, and the workers' stacks

  const Serving& server_;
  std::size_t descriptors_;
  std::size_t resident_;
};

}  // namespace spillway::test
