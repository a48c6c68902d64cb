#include <spillway/json.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace spillway {

std::string to_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

namespace detail {

std::string JsonPath::to_string() const {
  if (parent == nullptr) return "";
  const std::string outer = parent->to_string();
  if (index) return outer + "[" + std::to_string(*index) + "]";
  return outer + (outer.empty() ? "" : ".") + std::string(member.substr(0, longest_quotation));
}

void JsonPath::refuse(const std::string& complaint) const {
  const std::string field = to_string();
  const std::string subject = parent == nullptr ? "the body " : "the field '" + field + "' ";
  throw HttpError({.status = 400, .reason = "bad_field", .detail = subject + complaint, .field = field});
}

std::string whole_number_in(const nlohmann::json& source) {
  if (source.is_number_unsigned()) return std::to_string(source.get<std::uint64_t>());
  constexpr double exact_below = 0x1p53;
  const auto is_whole = [](double number) {
    return std::abs(number) < exact_below && number == std::trunc(number);
  };
  if (source.is_number_integer() || (source.is_number_float() && is_whole(source.get<double>()))) {
    return std::to_string(source.get<std::int64_t>());
  }
  return "";
}

double with_shortest_digits(float number) {
  std::array<char, 32> digits{};
  double widened = number;
  std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr, widened);
  return widened;
}

JsonArgument::JsonArgument(std::initializer_list<JsonArgument> items) {
  const bool is_object = std::ranges::all_of(items, [](const JsonArgument& item) {
    return item.value.is_array() && item.value.size() == 2 && item.value[0].is_string();
  });
  value = is_object ? Json::object() : Json::array();
  for (const JsonArgument& item : items) {
    if (is_object) {
      value.emplace(std::move(item.value[0].get_ref<std::string&>()), std::move(item.value[1]));
    } else {
      value.push_back(std::move(item.value));
    }
  }
}

}  // namespace detail
}  // namespace spillway
