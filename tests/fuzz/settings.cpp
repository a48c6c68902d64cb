// The input is read as a settings file, and then as flags, a line for each: NAME=VALUE.
#include <stdexcept>

#include "fuzz/check.hpp"
#include "http/text.hpp"
#include "settings/check.hpp"
#include "settings/lookup.hpp"
#include "settings/settings_file.hpp"
#include "settings/table.hpp"

namespace spillway::fuzz {
namespace {

using Reader = void (*)(std::string_view, std::span<const Setting>, ServerOptions&);

void read_file(std::string_view text, std::span<const Setting> settings, ServerOptions& options) {
  detail::read_settings_file(text, "fuzz.toml", settings, options);
}

void read_flags(std::string_view text, std::span<const Setting> settings, ServerOptions&) {
  while (!text.empty()) {
    const auto [line, rest] = detail::split_at(text, '\n');
    const auto [name, value] = detail::split_at(line, '=');
    detail::assign(detail::find_setting(settings, detail::trim(name)), value, "a flag");
    text = rest;
  }
}

// The settings in force, or nothing if they are refused. Any other exception is a fault.
std::optional<std::string> in_force(Reader read, std::string_view text) {
  ServerOptions options;
  const std::vector<Setting> settings = detail::server_settings(options);
  try {
    read(text, settings, options);
    detail::check_options(options);
  } catch (const std::invalid_argument& complaint) {
    check(*complaint.what() != '\0', "a refusal says why");
    return std::nullopt;
  }
  options.admin_token.clear();  // which is never written
  return detail::write_settings_file(settings, options);
}

void play(std::string_view input) {
  if (const std::optional written = in_force(read_file, input)) {
    check(in_force(read_file, *written) == written, "what is written reads back the same", *written);
  }
  in_force(read_flags, input);
}

}  // namespace
}  // namespace spillway::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::fuzz::play(spillway::fuzz::as_text(data, size));
  return 0;
}
