#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <spillway/from_text.hpp>

// JSON to and from users' types. nlohmann's own conversions would turn 1.5 into 1 and 2^32 into 0 without a
// word, and their errors do not say which field was wrong.
namespace spillway::detail {

inline constexpr std::size_t longest_quotation = 200;  // of the client's own text, in a complaint

// The way from the body to a value, such as lines[2].count. It becomes text only for a complaint.
struct JsonPath {
  const JsonPath* parent = nullptr;
  std::string_view member{};
  std::optional<std::size_t> index{};

  [[nodiscard]] std::string to_string() const;
  [[noreturn]] void refuse(const std::string& complaint) const;
};

// The digits of a number that is whole, however it was written; otherwise nothing.
std::string whole_number_in(const nlohmann::json& source);
// The double that is written with the same digits: 0.1 for a float of 0.1.
double with_shortest_digits(float number);

template <class Value>
concept HasMembers = requires(Value& value) { spillway_members(&value, value, [](const char*, auto&) {}); };
template <class Value>
concept IsBetween =
    requires(const Value& value) { []<auto Least, auto Most>(const Between<Least, Most>&) {}(value); };
template <class Value>
concept IsWholeNumber = std::integral<Value> && !std::same_as<Value, bool>;
template <class Value>
concept HasFromText = requires { FromText<Value>::expected(); };
template <class Value>
concept IsMap =
    std::same_as<typename Value::key_type, std::string> && requires { typename Value::mapped_type; };
template <class Value>
concept IsList = !HasFromText<Value> && !nlohmann::detail::is_basic_json<Value>::value &&
                 requires(Value& list) { list.push_back(std::declval<typename Value::value_type>()); };

// Whether it is a float, or a container of them at any depth.
template <class Value>
consteval bool holds_floats() {
  if constexpr (IsMap<Value>) {
    return holds_floats<typename Value::mapped_type>();
  } else if constexpr (std::ranges::range<Value>) {
    using Element = std::ranges::range_value_t<Value>;
    if constexpr (!std::same_as<Element, Value>) return holds_floats<Element>();
  }
  return std::same_as<Value, float>;
}

template <HasFromText Value>
std::optional<Value> read_scalar(const nlohmann::json& source) {
  if constexpr (IsBetween<Value>) {
    return Value::if_within(read_scalar<typename Value::Number>(source));
  } else if constexpr (IsWholeNumber<Value>) {
    return FromText<Value>::parse(whole_number_in(source));
  } else if constexpr (std::same_as<Value, bool>) {
    return source.is_boolean() ? std::optional(source.get<bool>()) : std::nullopt;
  } else if constexpr (std::floating_point<Value>) {
    const auto number = source.is_number() ? source.get<Value>() : std::numeric_limits<Value>::quiet_NaN();
    return std::isfinite(number) ? std::optional(number) : std::nullopt;
  } else {
    return source.is_string() ? FromText<Value>::parse(source.get_ref<const std::string&>()) : std::nullopt;
  }
}

template <class Value>
void read_json(const nlohmann::json& source, Value& value, const JsonPath& path);

template <HasMembers Value>
void read_members(const nlohmann::json& source, Value& value, const JsonPath& path) {
  if (!source.is_object()) path.refuse("must be an object");
  spillway_members(&value, value, [&]<class Member>(const char* name, Member& member) {
    const JsonPath inner{.parent = &path, .member = name};
    if (const auto found = source.find(name); found != source.end()) {
      detail::read_json(*found, member, inner);
    } else if (!IsOptional<Member>) {
      inner.refuse("is missing");
    }
  });
}

template <IsList Value>
void read_list(const nlohmann::json& source, Value& list, const JsonPath& path) {
  if (!source.is_array()) path.refuse("must be a list");
  list.clear();
  for (const nlohmann::json& item : source) {
    typename Value::value_type element{};
    detail::read_json(item, element, {.parent = &path, .index = list.size()});
    list.push_back(std::move(element));
  }
}

template <IsMap Value>
void read_map(const nlohmann::json& source, Value& map, const JsonPath& path) {
  if (!source.is_object()) path.refuse("must be an object");
  map.clear();
  for (const auto& item : source.items()) {
    detail::read_json(item.value(), map[item.key()], {.parent = &path, .member = item.key()});
  }
}

template <class Value>
void read_json(const nlohmann::json& source, Value& value, const JsonPath& path) {
  if constexpr (HasMembers<Value>) {
    read_members(source, value, path);
  } else if constexpr (IsOptional<Value>) {
    if (source.is_null()) {
      value.reset();
    } else {
      detail::read_json(source, value.emplace(), path);
    }
  } else if constexpr (HasFromText<Value>) {
    std::optional<Value> scalar = read_scalar<Value>(source);
    if (!scalar) path.refuse("must be " + FromText<Value>::expected());
    value = *std::move(scalar);
  } else if constexpr (IsList<Value>) {
    read_list(source, value, path);
  } else if constexpr (IsMap<Value>) {
    read_map(source, value, path);
  } else {
    try {
      value = source.get<Value>();
    } catch (const nlohmann::json::exception& error) {
      path.refuse(std::string("is not valid: ") + error.what());
    }
  }
}

template <class AnyJson, class Value>
AnyJson write_json(const Value& value) {
  if constexpr (HasMembers<Value>) {
    AnyJson object = AnyJson::object();
    spillway_members(&value, value, [&object](const char* name, const auto& member) {
      object[name] = write_json<AnyJson>(member);
    });
    return object;
  } else if constexpr (IsOptional<Value>) {
    return value ? write_json<AnyJson>(*value) : AnyJson();
  } else if constexpr (IsNamedEnum<Value>) {
    return name_of(value);
  } else if constexpr (std::same_as<Value, float>) {
    return with_shortest_digits(value);
  } else if constexpr (IsMap<Value>) {
    // All at once: an ordered object would look for each key among all those before it.
    std::vector<std::pair<std::string, AnyJson>> members;
    members.reserve(value.size());
    for (const auto& [key, element] : value) members.emplace_back(key, write_json<AnyJson>(element));
    return typename AnyJson::object_t(std::move_iterator(members.begin()), std::move_iterator(members.end()));
  } else if constexpr (IsList<Value> || holds_floats<Value>()) {
    AnyJson list = AnyJson::array();
    for (const std::ranges::range_value_t<Value>& element : value)
      list.push_back(write_json<AnyJson>(element));
    return list;
  } else {
    return value;
  }
}

}  // namespace spillway::detail
