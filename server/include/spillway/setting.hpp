#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <spillway/pool_options.hpp>

namespace spillway {

// One setting, bound to the variable that holds it. Its flag, environment variable, key in the file, help
// text and live change all derive from this.
struct Setting {
  enum class Kind : std::uint8_t { on_off, count, text, list };

  std::string name;  // "queue-timeout" is --queue-timeout, SPILLWAY_QUEUE_TIMEOUT and that key in the file
  std::string help;
  std::string group = "Application";
  std::string placeholder = "TEXT";
  Kind kind = Kind::text;
  std::function<void(std::string_view)> assign{};  // throws std::invalid_argument, saying what it must be
  std::function<std::string()> show{};             // the value in force, with any secret left out
  bool is_secret = false;                          // then no error message repeats it either
  std::span<const std::string_view> choices{};     // if it is one of a few names
  std::function<bool()> follows{};                 // whether it is unset, and takes its value from another
  bool refuses_empty_variable = false;             // others take an empty variable for one that is not set
};

// The variable must outlive the setting, and what it holds at first is the default.
Setting setting(std::string name, std::string& variable, std::string help);
// Its items are separated by commas; the file may also have them as an array.
Setting setting(std::string name, std::vector<std::string>& variable, std::string help);
Setting setting(std::string name, bool& variable, std::string help);
Setting setting(std::string name, Duration& variable, std::string help);
Setting setting(std::string name, std::size_t& variable, std::string help, std::size_t least = 0,
                std::size_t most = 1'000'000'000'000);
// A number of bytes, which may have a unit: 8MB is 8,000,000, and 8MiB is 8,388,608.
Setting size_setting(std::string name, std::size_t& variable, std::string help, std::size_t least = 0,
                     std::size_t most = 1'000'000'000'000);
Setting secret_setting(std::string name, std::string& variable, std::string help);
// For a setting whose default must not stand in for a variable that came out empty, such as a database.
Setting never_empty(Setting setting);

namespace detail {
Setting choice_setting(std::string name, std::span<const std::string_view> choices, std::string help,
                       std::function<void(std::size_t)> choose, std::function<std::size_t()> chosen);
}

// For an enum that has enum_names.
template <class Enum>
  requires std::is_enum_v<Enum>
Setting setting(std::string name, Enum& variable, std::string help) {
  return detail::choice_setting(
      std::move(name), enum_names<Enum>, std::move(help),
      [&variable](std::size_t index) { variable = static_cast<Enum>(index); },
      [&variable] { return static_cast<std::size_t>(variable); });
}

// "250ms", "1.5s", "2m", "1h" or "0". Throws std::invalid_argument.
Duration parse_duration(std::string_view text);
std::string show_duration(Duration duration);
// A number, or "unbounded".
std::string show_count(std::size_t count);

}  // namespace spillway
