#pragma once

#include <span>
#include <string>
#include <string_view>

#include <spillway/setting.hpp>

// From a name and a text, wherever they were given, to a setting.
namespace spillway::detail {

// In lower case and with nothing between the words, so that queue-timeout, queue_timeout and QueueTimeout are
// equal.
std::string folded(std::string_view name);

// The setting of that name, in any such spelling; null if there is none.
const Setting* setting_named(std::span<const Setting> settings, std::string_view name);
// The same, or else throws std::invalid_argument. That suggests the nearest name, with `prefix` before both.
const Setting& find_setting(std::span<const Setting> settings, std::string_view name,
                            std::string_view prefix = "");

// The fewest letters to add, remove or replace, or pairs of neighbours to swap.
std::size_t edit_distance(std::string_view from, std::string_view to);

// They look like spaces, and come with text that was copied from a page.
bool has_no_break_space(std::string_view text);

// Throws std::invalid_argument. That begins with `where`, and repeats the text unless it is a secret.
void assign(const Setting& setting, std::string_view text, const std::string& where);

}  // namespace spillway::detail
