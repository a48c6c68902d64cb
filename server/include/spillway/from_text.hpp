#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <spillway/enum_names.hpp>

namespace spillway {

// A number that input must keep within bounds, as in request.query<Between<1, 1000>>("limit"). It is whole
// if both bounds are.
template <auto Least, auto Most>
struct Between {
  using Number = std::common_type_t<decltype(Least), decltype(Most)>;

  static_assert(std::is_arithmetic_v<Number> && static_cast<Number>(Least) <= static_cast<Number>(Most),
                "Between needs two numbers, the lesser first");

  Number value = Least;

  constexpr Between() = default;
  constexpr Between(Number number) : value(number) {}
  constexpr operator Number() const { return value; }

  static constexpr std::optional<Between> if_within(std::optional<Number> number) {
    if (number && *number >= Number{Least} && *number <= Number{Most}) return *number;
    return std::nullopt;
  }
};

// How text from a request becomes a value. Specialise it for your own types, with the same two members.
template <class Value>
struct FromText;

namespace detail {

template <class Value>
concept IsOptional = std::same_as<Value, std::optional<typename Value::value_type>>;
template <class Value>
concept IsNamedEnum = std::is_enum_v<Value> && requires { enum_names<Value>.size(); };

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

template <class Number>
std::string number_between(Number least, Number most) {
  const auto shown = [](Number number) {
    std::array<char, 48> digits{};
    return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  };
  return (std::integral<Number> ? "a whole number from " : "a number from ") + shown(least) + " to " +
         shown(most);
}

}  // namespace detail

template <>
struct FromText<std::string> {
  static std::optional<std::string> parse(std::string_view text) { return std::string(text); }
  static std::string expected() { return "text"; }
};

template <>
struct FromText<bool> {
  static std::optional<bool> parse(std::string_view text) {
    if (text == "true" || text == "1" || text == "on" || text == "yes") return true;
    if (text == "false" || text == "0" || text == "off" || text == "no") return false;
    return std::nullopt;
  }
  static std::string expected() { return "true or false"; }
};

template <std::integral Number>
struct FromText<Number> {
  static std::optional<Number> parse(std::string_view text) { return detail::parse_number<Number>(text); }
  static std::string expected() {
    return detail::number_between(std::numeric_limits<Number>::min(), std::numeric_limits<Number>::max());
  }
};

template <std::floating_point Number>
struct FromText<Number> {
  static std::optional<Number> parse(std::string_view text) {
    const std::optional<Number> number = detail::parse_number<Number>(text);
    return number && std::isfinite(*number) ? number : std::nullopt;
  }
  static std::string expected() { return "a number"; }
};

template <auto Least, auto Most>
struct FromText<Between<Least, Most>> {
  using Number = typename Between<Least, Most>::Number;

  static std::optional<Between<Least, Most>> parse(std::string_view text) {
    return Between<Least, Most>::if_within(detail::parse_number<Number>(text));
  }
  static std::string expected() { return detail::number_between<Number>(Least, Most); }
};

template <detail::IsNamedEnum Enum>
struct FromText<Enum> {
  static std::optional<Enum> parse(std::string_view text) {
    for (std::size_t index = 0; index < enum_names<Enum>.size(); ++index) {
      if (enum_names<Enum>[index] == text) return static_cast<Enum>(index);
    }
    return std::nullopt;
  }
  static std::string expected() {
    std::string list;
    for (const std::string_view name : enum_names<Enum>) list.append(list.empty() ? "" : ", ").append(name);
    return "one of: " + list;
  }
};

template <class Value>
struct FromText<std::optional<Value>> {
  static std::optional<std::optional<Value>> parse(std::string_view text) {
    std::optional<Value> value = FromText<Value>::parse(text);
    if (!value) return std::nullopt;
    return std::make_optional(std::move(value));
  }
  static std::string expected() { return FromText<Value>::expected(); }
};

}  // namespace spillway
