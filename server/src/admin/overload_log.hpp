#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <spillway/group_stats.hpp>

#include "request/router.hpp"
#include "telemetry/log.hpp"

namespace spillway::detail {

// Logs the start and the end of each overload of one pool or downstream, with the routes that lost most.
class OverloadLog {
 public:
  // `subject` is such as "pool default".
  OverloadLog(std::string subject, const Router& router, Log& log)
      : subject_(std::move(subject)), router_(router), log_(log) {}

  // To be called a few times a second.
  void look(bool is_overloaded, const std::vector<GroupStats>& groups, Instant now);

 private:
  using Losses = std::map<std::uint16_t, std::uint64_t>;  // by group

  [[nodiscard]] std::string describe_since_calm(const Losses& losses) const;

  std::string subject_;
  const Router& router_;
  Log& log_;
  Losses when_calm_;
  Losses latest_;
  std::optional<Instant> began_;
  Instant last_loss_;
};

}  // namespace spillway::detail
