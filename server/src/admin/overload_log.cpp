#include "admin/overload_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sizing/words.hpp"

namespace spillway::detail {

void OverloadLog::look(bool is_overloaded, const std::vector<GroupStats>& groups, Instant now) {
  // Losses come in bursts, and a busy pool forgets them quickly. This keeps one overload from looking like
  // many.
  constexpr std::chrono::seconds quiet(2);

  Losses losses;
  for (const GroupStats& group : groups) losses[group.group] = group.losses.total();
  const bool has_lost = std::exchange(latest_, losses) != losses;
  if (is_overloaded && has_lost) last_loss_ = now;

  if (!began_ && is_overloaded && has_lost) {
    began_ = now;
    log_.write(LogLevel::warn, fmt::format("{} is overloaded: {}", subject_, describe_since_calm(losses)));
  } else if (began_ && !is_overloaded && now - last_loss_ >= quiet) {
    const double seconds = in_seconds(last_loss_ - *std::exchange(began_, std::nullopt));
    log_.write(LogLevel::info, fmt::format("{} is no longer overloaded: in about {:.0f}s {}", subject_,
                                           std::max(seconds, 1.0), describe_since_calm(losses)));
  }
  if (!began_) when_calm_ = std::move(losses);
}

std::string OverloadLog::describe_since_calm(const Losses& losses) const {
  constexpr std::size_t most_routes = 3;
  std::vector<std::pair<std::uint64_t, std::uint16_t>> ranked;
  std::uint64_t total = 0;
  for (const auto& [group, count] : losses) {
    const auto before = when_calm_.find(group);
    const std::uint64_t lost = count - (before == when_calm_.end() ? 0 : before->second);
    if (lost > 0) ranked.emplace_back(lost, group);
    total += lost;
  }
  std::ranges::sort(ranked, std::greater());
  ranked.resize(std::min(ranked.size(), most_routes));

  std::vector<std::string> routes;
  for (const auto& [lost, group] : ranked) {
    const Route* const route = router_.route_of_group(group);
    routes.push_back(fmt::format("{} ({})", route != nullptr ? route->label : "other tasks", lost));
  }
  return fmt::format("it lost {}, most on {}", counted(total, "request"), fmt::join(routes, ", "));
}

}  // namespace spillway::detail
