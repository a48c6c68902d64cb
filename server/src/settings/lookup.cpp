#include "settings/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "http/text.hpp"

namespace spillway::detail {

std::string folded(std::string_view name) {
  std::string letters(name);
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  std::ranges::transform(letters, letters.begin(), to_lower);
  return letters;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above;
  for (std::size_t line = 1; line <= from.size(); ++line) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = line;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = above[at - 1] + (from[line - 1] == to[at - 1] ? 0 : 1);
      row[at] = std::min({replaced, above[at] + 1, row[at - 1] + 1});
      const bool is_swap = line > 1 && at > 1 && from[line - 1] == to[at - 2] && from[line - 2] == to[at - 1];
      if (is_swap) row[at] = std::min(row[at], two_above[at - 2] + 1);
    }
  }
  return row.back();
}

const Setting* setting_named(std::span<const Setting> settings, std::string_view name) {
  auto found = std::ranges::find(settings, name, &Setting::name);
  if (found == settings.end()) {
    found = std::ranges::find(settings, folded(name), [](const Setting& each) { return folded(each.name); });
  }
  return found == settings.end() ? nullptr : &*found;
}

const Setting& find_setting(std::span<const Setting> settings, std::string_view name,
                            std::string_view prefix) {
  if (const Setting* const found = setting_named(settings, name)) return *found;
  name = name.substr(0, 64);
  // A part of a name, such as keep-alive, is nearer to it than its missing letters would say.
  const auto distance = [name](const Setting& candidate) {
    const std::size_t edits = edit_distance(folded(name), folded(candidate.name));
    const bool overlaps = candidate.name.find(name) != std::string::npos || name.starts_with(candidate.name);
    return std::pair(overlaps ? std::min<std::size_t>(edits, 2) : edits, edits);
  };
  throw std::invalid_argument(fmt::format("unknown setting '{0}{1}'; the nearest is '{0}{2}'", prefix, name,
                                          std::ranges::min_element(settings, {}, distance)->name));
}

bool has_no_break_space(std::string_view text) {
  return std::ranges::any_of(std::array{"\u00A0", "\u2007", "\u202F"}, [text](const char* space) {
    return text.find(space) != std::string_view::npos;
  });
}

void assign(const Setting& setting, std::string_view text, const std::string& where) {
  // In a path or a token, one at either end would silently make it another.
  constexpr std::string_view no_break = "\u00A0";
  if (trim(text).starts_with(no_break) || trim(text).ends_with(no_break)) {
    throw std::invalid_argument(where + " begins or ends with a no-break space: remove it");
  }
  try {
    setting.assign(trim(text));
  } catch (const std::invalid_argument& complaint) {
    const std::string given = setting.is_secret ? "" : fmt::format(", not '{}'", text.substr(0, 100));
    const char* const hint = has_no_break_space(text) ? ", which has a no-break space" : "";
    throw std::invalid_argument(fmt::format("{} {}{}{}", where, complaint.what(), given, hint));
  }
}

}  // namespace spillway::detail
