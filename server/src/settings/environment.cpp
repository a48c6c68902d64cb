#include "settings/environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "http/text.hpp"
#include "settings/lookup.hpp"

namespace spillway::detail {
namespace {

constexpr std::string_view variable_prefix = "SPILLWAY_";

std::string variable_of(const Setting& setting) {
  std::string variable = std::string(variable_prefix) + setting.name;
  for (char& letter : variable) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return variable;
}

const char* value_of(const Setting& setting) {
  return std::getenv(variable_of(setting).c_str());  // NOLINT(concurrency-mt-unsafe): there is one thread
}

// For each Service whose name begins with "spillway".
bool is_from_kubernetes(std::string_view variable) {
  return variable.ends_with("_PORT") || variable.find("_PORT_") != std::string_view::npos ||
         variable.find("_SERVICE_") != std::string_view::npos;
}

// A variable such as SPILLWAY_DB_URL may well be there for a script that sets SPILLWAY_DB from it.
bool is_meant_for(const Setting& setting, const std::string& typed) {
  const std::string name = folded(setting.name);
  const auto has_suffix = [&](const char* suffix) { return typed == name + suffix; };
  if (std::ranges::any_of(std::array{"url", "file", "path", "ms", "seconds"}, has_suffix)) {
    return value_of(setting) == nullptr;
  }
  return edit_distance(typed, name) <= (name.size() < 8 ? 1 : 2);
}

}  // namespace

void refuse_misspelt_variables(std::span<const Setting> settings) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto [variable, value] = split_at(*entry, '=');
    const bool is_ours = equal_ignoring_case(variable.substr(0, variable_prefix.size()), variable_prefix);
    if (!is_ours || value.empty() || is_from_kubernetes(variable)) continue;
    if (std::ranges::find(settings, variable, variable_of) != settings.end()) continue;
    const std::string typed = folded(variable.substr(variable_prefix.size(), 64));
    for (const Setting& setting : settings) {
      if (!is_meant_for(setting, typed)) continue;
      throw std::invalid_argument(
          fmt::format("unknown variable {}; the nearest is {}", variable, variable_of(setting)));
    }
  }
}

void assign_from_environment(const Setting& setting) {
  const char* const text = value_of(setting);
  if (text == nullptr) return;
  if (setting.refuses_empty_variable && trim(text).empty()) {
    throw std::invalid_argument(variable_of(setting) + " is empty: give it a value, or unset it");
  }
  // Compose passes on a variable that is not set as an empty one.
  if (*text != '\0') assign(setting, text, variable_of(setting));
}

}  // namespace spillway::detail
