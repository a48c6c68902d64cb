#pragma once

#include <concepts>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include <spillway/detail/json_members.hpp>
#include <spillway/request.hpp>
#include <spillway/response.hpp>

// After a struct and in its namespace, names the members that json() writes and read_json() reads:
//   struct Order { std::string item; Between<1, 99> count; std::optional<std::string> note; };
//   SPILLWAY_JSON(Order, item, count, note)
#define SPILLWAY_JSON(Type, ...)                                                  \
  template <class Object, class Visitor>                                          \
  void spillway_members(const Type*, Object& object, const Visitor& visit) {      \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SPILLWAY_VISIT_MEMBER, __VA_ARGS__)) \
  }                                                                               \
  template <class AnyJson, std::same_as<Type> Object>                             \
  void to_json(AnyJson& target, const Object& object) {                           \
    target = ::spillway::detail::write_json<AnyJson>(object);                     \
  }
#define SPILLWAY_VISIT_MEMBER(member) visit(#member, object.member);

namespace spillway {

// Keeps the members of an object in the order in which they were added.
using Json = nlohmann::ordered_json;

template <class AnyJson, auto Least, auto Most>
void to_json(AnyJson& target, const Between<Least, Most>& number) {
  target = detail::write_json<AnyJson>(number.value);
}

namespace detail {

// Takes whatever a Json does, braces included. A Json would widen a float of 0.1 to 0.10000000149011612.
struct JsonArgument {
  JsonArgument() = default;
  JsonArgument(std::initializer_list<JsonArgument> items);
  template <class Value>
    requires std::constructible_from<Json, Value>
  JsonArgument(Value&& given) {
    if constexpr (holds_floats<std::remove_cvref_t<Value>>()) {
      value = write_json<Json>(given);
    } else {
      value = Json(std::forward<Value>(given));
    }
  }

  mutable Json value;  // so that it can be moved out of an initializer list
};

}  // namespace detail

// Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& value);

template <std::same_as<Json> Value>
Response json(const Value& value, int status = 200) {
  return json_text(to_text(value), status);
}
// For anything that a Json can be made from, such as {{"sum", 3}} or a struct with SPILLWAY_JSON.
inline Response json(const detail::JsonArgument& value, int status = 200) {
  return json(value.value, status);
}

// A parsed value takes about 100 bytes, however short its text.
inline constexpr std::size_t default_most_json_values = 250'000;

// Throws an HttpError, a 400 that says why, if the text is not JSON, is nested more than 64 deep, or has a
// name twice in one object; and a 413 if it has too many values. In a handler, the result counts toward
// max_buffered_bytes until the handler returns.
nlohmann::json parse_json(std::string_view text, std::size_t most_values = default_most_json_values);

// The body as a Value: a struct with SPILLWAY_JSON, a vector, a map from strings, an optional, a number, a
// Between, a bool, a string, an enum with enum_names, or anything with a FromText or a from_json. Every
// member that is not optional is needed, and members that the struct lacks are ignored. Anything amiss is a
// 400 that names the field.
template <class Value>
Value read_json(const Request& request, std::size_t most_values = default_most_json_values) {
  Value value{};
  detail::read_json(parse_json(request.body(), most_values), value, {});
  return value;
}

}  // namespace spillway
