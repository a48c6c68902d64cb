#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/client.hpp"
#include "support/process.hpp"

namespace spillway::test {

// The command that runs the real program with these arguments.
std::vector<std::string> spillway(std::vector<std::string> arguments);

// `spillway serve` on free ports. Unless the test has waited for its end, it must stop cleanly at the end of
// the test: that is where a sanitizer's findings show.
class Serving {
 public:
  explicit Serving(const std::vector<std::string>& flags = {}, const Launch& launch = {});
  // Another program, which takes the same flags.
  Serving(std::vector<std::string> command, const std::vector<std::string>& flags, const Launch& launch);
  ~Serving();
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;

  [[nodiscard]] Process& process() { return process_; }
  [[nodiscard]] const Process& process() const { return process_; }
  [[nodiscard]] std::uint16_t port() const { return address_.port; }
  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] std::uint16_t admin_port() const { return admin_port_; }

  // Signals it, and returns its exit status.
  int stop(int signal);
  int wait();

  [[nodiscard]] Reply get(std::string_view target) const { return test::get(address_, target); }
  [[nodiscard]] Reply admin(std::string_view target) const { return test::get(admin_port_, target); }
  [[nodiscard]] Reply patch(std::string_view target, std::string_view body,
                            std::string_view headers = {}) const;
  // A connection on which a GET has been sent.
  [[nodiscard]] Client begin(std::string_view target, std::string_view headers = {}) const;
  // The same, once the default pool has admitted or refused it.
  [[nodiscard]] Client submit(std::string_view target, std::string_view headers = {}) const;

  [[nodiscard]] std::optional<double> metric(std::string_view series) const {
    return test::metric(admin_port_, series);
  }
  // A figure from /pools, such as "active" or "tasks/expired".
  [[nodiscard]] std::uint64_t pool(const std::string& figure, const std::string& name = "default") const;
  [[nodiscard]] bool logs(std::string_view text) const;  // waits for it

 private:
  Process process_;
  Address address_;
  std::uint16_t admin_port_ = 0;
  bool was_waited_for_ = false;
};

}  // namespace spillway::test
