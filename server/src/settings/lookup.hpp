#pragma once

#include <span>
#include <string>
#include <string_view>

#include <spillway/setting.hpp>

// From a name and a text, wherever they were given, to a setting. Both throw std::invalid_argument.
namespace spillway::detail {

// Its complaint suggests the nearest valid name, with `prefix` before both.
const Setting& find_setting(std::span<const Setting> settings, std::string_view name,
                            std::string_view prefix = "");

// Its complaint begins with `where`, and repeats the text unless that is a secret.
void assign(const Setting& setting, std::string_view text, const std::string& where);

}  // namespace spillway::detail
