#include "settings/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "http/text.hpp"

namespace spillway::detail {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (to_lower(letter) == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

const Setting& find_setting(std::span<const Setting> settings, std::string_view name,
                            std::string_view prefix) {
  if (const auto found = std::ranges::find(settings, name, &Setting::name); found != settings.end()) {
    return *found;
  }
  name = name.substr(0, 64);
  // A part of a name, such as keep-alive, is nearer to it than its missing letters would say.
  const auto distance = [name](const Setting& candidate) {
    const std::size_t edits = edit_distance(name, candidate.name);
    const bool overlaps = candidate.name.find(name) != std::string::npos || name.starts_with(candidate.name);
    return std::pair(overlaps ? std::min<std::size_t>(edits, 2) : edits, edits);
  };
  throw std::invalid_argument(fmt::format("unknown setting '{0}{1}'; the nearest is '{0}{2}'", prefix, name,
                                          std::ranges::min_element(settings, {}, distance)->name));
}

void assign(const Setting& setting, std::string_view text, const std::string& where) {
  try {
    setting.assign(trim(text));
  } catch (const std::invalid_argument& complaint) {
    const std::string given = setting.is_secret ? "" : fmt::format(", not '{}'", text.substr(0, 100));
    throw std::invalid_argument(fmt::format("{} {}{}", where, complaint.what(), given));
  }
}

}  // namespace spillway::detail
