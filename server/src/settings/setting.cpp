#include <spillway/setting.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include <spillway/from_text.hpp>

#include "http/text.hpp"
#include "settings/lookup.hpp"

namespace spillway {
namespace {

using namespace std::chrono_literals;

constexpr auto duration_units = std::to_array<std::pair<std::string_view, Duration>>(
    {{"h", 1h}, {"m", 1min}, {"min", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"ns", 1ns}});

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), detail::to_lower);
  return lowered;
}

// "8 MB" is 8 and "mb".
std::pair<std::optional<double>, std::string> number_and_unit(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  return {FromText<double>::parse(text.substr(0, digits)), lower_case(detail::trim(text.substr(digits)))};
}

// A bare K, M or G is not among the units, since programs disagree on what it means.
std::optional<double> parse_size(std::string_view text) {
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>({{"b", 1},
                                                                             {"kb", 1e3},
                                                                             {"mb", 1e6},
                                                                             {"gb", 1e9},
                                                                             {"tb", 1e12},
                                                                             {"kib", 0x1p10},
                                                                             {"mib", 0x1p20},
                                                                             {"gib", 0x1p30},
                                                                             {"tib", 0x1p40},
                                                                             {"ki", 0x1p10},
                                                                             {"mi", 0x1p20},
                                                                             {"gi", 0x1p30},
                                                                             {"ti", 0x1p40}});
  const auto [number, unit] = number_and_unit(text);
  if (unit.empty()) return detail::parse_number<std::size_t>(text) ? number : std::nullopt;
  for (const auto& [name, bytes] : units) {
    if (number && unit == name) return std::round(*number * bytes);
  }
  return std::nullopt;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  constexpr Duration longest = 24h * 365;
  const auto [number, unit] = number_and_unit(text);
  if (number == 0.0 && unit.empty()) return Duration::zero();
  for (const auto& [name, length] : duration_units) {
    if (!number || unit != name) continue;
    if (*number * length > longest) {
      throw std::invalid_argument("must be a year at most; 0 turns a timeout off");
    }
    const Duration duration = std::chrono::round<Duration>(*number * length);
    return *number > 0 ? std::max(duration, Duration(1)) : duration;  // rounding must not turn a timeout off
  }
  throw std::invalid_argument("must be a duration with a unit, such as 250ms, 5s or 2m");
}

std::string show_duration(Duration duration) {
  if (duration == Duration::zero()) return "0";
  const auto* const unit = std::ranges::find_if(duration_units, [duration](const auto& candidate) {
    return candidate.second <= 1s && duration % candidate.second == Duration::zero();
  });
  return fmt::format("{}{}", duration / unit->second, unit->first);
}

std::string show_count(std::size_t count) { return count == unbounded ? "unbounded" : std::to_string(count); }

Setting setting(std::string name, std::string& variable, std::string help) {
  return {.name = std::move(name),
          .help = std::move(help),
          .assign = [&variable](std::string_view text) { variable = text; },
          .show = [&variable] { return variable; }};
}

Setting setting(std::string name, std::vector<std::string>& variable, std::string help) {
  const auto assign = [&variable](std::string_view text) {
    variable.clear();
    while (!text.empty()) {
      const auto [item, rest] = detail::split_at(text, ',');
      if (!detail::trim(item).empty()) variable.emplace_back(detail::trim(item));
      text = rest;
    }
  };
  return {.name = std::move(name),
          .help = std::move(help),
          .placeholder = "LIST",
          .kind = Setting::Kind::list,
          .assign = assign,
          .show = [&variable] { return fmt::to_string(fmt::join(variable, ",")); }};
}

Setting secret_setting(std::string name, std::string& variable, std::string help) {
  Setting secret = setting(std::move(name), variable, std::move(help));
  secret.show = [&variable] { return variable.empty() ? "" : "(hidden)"; };
  secret.is_secret = true;
  return secret;
}

Setting setting(std::string name, bool& variable, std::string help) {
  const auto assign = [&variable](std::string_view text) {
    const std::optional<bool> value = FromText<bool>::parse(lower_case(text));
    if (!value) throw std::invalid_argument("must be " + FromText<bool>::expected());
    variable = *value;
  };
  return {.name = std::move(name),
          .help = std::move(help),
          .kind = Setting::Kind::on_off,
          .assign = assign,
          .show = [&variable] { return variable ? "true" : "false"; }};
}

Setting setting(std::string name, Duration& variable, std::string help) {
  return {.name = std::move(name),
          .help = std::move(help),
          .placeholder = "DURATION",
          .assign = [&variable](std::string_view text) { variable = parse_duration(text); },
          .show = [&variable] { return show_duration(variable); }};
}

Setting setting(std::string name, std::size_t& variable, std::string help, std::size_t least,
                std::size_t most) {
  const auto assign = [&variable, least, most](std::string_view text) {
    const bool may_be_unbounded = most == unbounded;
    const std::optional value =
        may_be_unbounded && lower_case(text) == "unbounded" ? unbounded : FromText<std::size_t>::parse(text);
    if (!value || *value < least || *value > most) {
      throw std::invalid_argument(may_be_unbounded
                                      ? fmt::format("must be a whole number from {}, or unbounded", least)
                                      : "must be " + detail::number_between(least, most));
    }
    variable = *value;
  };
  return {.name = std::move(name),
          .help = std::move(help),
          .placeholder = "N",
          .kind = Setting::Kind::count,
          .assign = assign,
          .show = [&variable] { return show_count(variable); }};
}

Setting size_setting(std::string name, std::size_t& variable, std::string help, std::size_t least,
                     std::size_t most) {
  Setting size = setting(std::move(name), variable, std::move(help));
  size.placeholder = "SIZE";
  size.assign = [&variable, least, most](std::string_view text) {
    const std::optional<double> bytes = parse_size(text);
    if (!bytes || *bytes < static_cast<double>(least) || *bytes > static_cast<double>(most)) {
      throw std::invalid_argument(
          fmt::format("must be a size from {} to {} bytes, such as 4096, 64kB or 8MiB", least, most));
    }
    variable = static_cast<std::size_t>(*bytes);
  };
  return size;
}

Setting never_empty(Setting setting) {
  setting.refuses_empty_variable = true;
  return setting;
}

Setting detail::choice_setting(std::string name, std::span<const std::string_view> choices, std::string help,
                               std::function<void(std::size_t)> choose, std::function<std::size_t()> chosen) {
  // A choice may end with the setting's name, as in Java's AbortPolicy.
  const auto assign = [choices, suffix = folded(name), choose = std::move(choose)](std::string_view text) {
    const std::string typed = folded(text);
    auto found = std::ranges::find(choices, text);
    if (found == choices.end()) {
      found = std::ranges::find_if(choices, [&](std::string_view choice) {
        return typed == folded(choice) || typed == folded(choice) + suffix;
      });
    }
    if (found == choices.end()) {
      throw std::invalid_argument(fmt::format("must be one of {}", fmt::join(choices, ", ")));
    }
    choose(static_cast<std::size_t>(found - choices.begin()));
  };
  return {.name = std::move(name),
          .help = fmt::format("{}: {}", help, fmt::join(choices, ", ")),
          .placeholder = "NAME",
          .assign = assign,
          .show = [choices, chosen = std::move(chosen)] { return std::string(choices[chosen()]); },
          .choices = choices};
}

}  // namespace spillway
