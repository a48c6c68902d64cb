#include <spillway/configure.hpp>

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <fstream>
#include <map>
#include <system_error>

#include "http/text.hpp"
#include "runtime.hpp"
#include "settings/check.hpp"
#include "settings/environment.hpp"
#include "settings/lookup.hpp"
#include "settings/settings_file.hpp"
#include "settings/table.hpp"

namespace spillway {
namespace {

constexpr int wrong_setting = 2;

[[noreturn]] void say_and_exit(std::FILE* to, const std::string& text, int status) {
  fmt::print(to, "{}", text);
  std::exit(status);  // NOLINT(concurrency-mt-unsafe): settings are read before there are threads
}

std::string read_file(const std::string& path) {
  constexpr std::streamsize largest = 1 << 20;
  std::string text(largest + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), largest + 1);
  if (file.gcount() > largest) throw std::invalid_argument(path + " is too large for a settings file");
  if (!file.eof()) {
    throw std::invalid_argument("cannot read " + path + ": " + std::generic_category().message(errno));
  }
  return text.substr(0, file.gcount());
}

void check_routes(const ServerOptions& options, const Program& program) {
  if (!program.add_routes) return;
  Server stand_in;  // without the options, which might have it start workers
  program.add_routes(stand_in);
  detail::check_listed_routes(options, runtime_of(stand_in).application().routes);
}

// The command line, read but not yet assigned.
class Flags {
 public:
  Flags(std::vector<Setting> settings, const Program& program, const std::string& footer)
      : settings_(std::move(settings)), app_(program.description, program.name) {
    app_.allow_extras();
    app_.get_formatter()->column_width(42);
    app_.footer(footer);
    if (!program.version.empty()) app_.set_version_flag("--version", program.version);
    for (const Setting& setting : settings_) declare(setting);
  }

  void parse(int argc, const char* const* argv) {
    std::vector<std::string> last_first;  // as CLI11 wants them
    for (int index = argc - 1; index > 0; --index) last_first.push_back(with_usual_spelling(argv[index]));
    if (app_.get_name().empty() && argc > 0) app_.name(argv[0]);
    try {
      app_.parse(last_first);
    } catch (const CLI::CallForVersion& version) {
      say_and_exit(stdout, fmt::format("{}\n", version.what()), EXIT_SUCCESS);
    } catch (const CLI::CallForHelp&) {
      say_and_exit(stdout, app_.help(), EXIT_SUCCESS);
    } catch (const CLI::ParseError& error) {
      throw std::invalid_argument(error.what());
    }
    // Neither message repeats a value, which might be a secret.
    for (const std::string& extra : app_.remaining()) {
      const std::string_view flag = detail::split_at(extra, '=').first;
      if (!flag.starts_with('-')) continue;
      const std::string_view name = flag.substr(flag.starts_with("--") ? 2 : 1);
      detail::find_setting(settings_, name, "--");  // for its complaint
    }
    if (!app_.remaining().empty()) {
      throw std::invalid_argument(
          "an argument belongs to no flag: write --name VALUE, and --name=false for a switch");
    }
  }

  [[nodiscard]] bool has(const Setting& setting) const { return app_.count("--" + setting.name) > 0; }

  void assign(const Setting& setting) const {
    if (!has(setting)) return;
    const std::string flag = "--" + setting.name;
    const std::string& text = given_.at(setting.name);
    if (text.starts_with("--") && !setting.is_secret) throw std::invalid_argument(flag + " needs a value");
    detail::assign(setting, text, flag);
  }

 private:
  [[nodiscard]] std::string with_usual_spelling(std::string_view argument) const {
    const std::string_view flag = detail::split_at(argument, '=').first;
    const Setting* const setting =
        flag.starts_with("--") ? detail::setting_named(settings_, flag.substr(2)) : nullptr;
    return setting != nullptr ? "--" + setting->name + std::string(argument.substr(flag.size()))
                              : std::string(argument);
  }

  void declare(const Setting& setting) {
    const std::string flag = "--" + setting.name;
    std::string& text = given_[setting.name];
    CLI::Option* const option =
        setting.kind == Setting::Kind::on_off
            ? app_.add_flag(flag, text, setting.help)
            : app_.add_option(flag, text, setting.help)->type_name(setting.placeholder);
    option->group(setting.group)->take_last();
    const std::string fallback = setting.show();
    if (!fallback.empty() && fallback != "false") option->description(setting.help + " [" + fallback + "]");
  }

  std::vector<Setting> settings_;
  std::map<std::string, std::string> given_;
  CLI::App app_;
};

}  // namespace

ServerOptions configure(int argc, const char* const* argv, ServerOptions defaults,
                        const Program& program) try {
  ServerOptions options = std::move(defaults);
  std::vector<Setting> settings = detail::server_settings(options);
  settings.insert(settings.end(), program.settings.begin(), program.settings.end());

  std::string file;
  bool only_check = false;
  Setting config = setting("config", file, "TOML file with any of these settings, and with more pools");
  Setting check = setting("check", only_check, "Check the settings, print those in force, and exit");
  config.placeholder = "FILE";
  config.group = check.group = "Options";
  std::vector<Setting> declared{config, check};
  declared.insert(declared.end(), settings.begin(), settings.end());

  Flags flags(declared, program,
              "Each setting is also a variable (SPILLWAY_QUEUE_TIMEOUT=2s) and a key in the file "
              "(queue-timeout = \"2s\").\nA flag beats the environment, which beats the file. "
              "Durations need a unit, and 0 turns a timeout off.");
  flags.parse(argc, argv);
  flags.assign(check);
  detail::refuse_misspelt_variables(declared);
  detail::assign_from_environment(config);
  flags.assign(config);
  if (!file.empty()) detail::read_settings_file(read_file(file), file, settings, options);
  for (const Setting& setting : settings) {
    if (!setting.refuses_empty_variable || !flags.has(setting)) detail::assign_from_environment(setting);
    flags.assign(setting);
  }
  detail::check_options(options);
  if (!only_check) return options;
  check_routes(options, program);
  say_and_exit(stdout, detail::write_settings_file(settings, options), EXIT_SUCCESS);
} catch (const std::invalid_argument& complaint) {
  say_and_exit(stderr, fmt::format("error: {}\n", complaint.what()), wrong_setting);
}

std::set<std::string> read_flags(int argc, const char* const* argv, const Program& program) {
  Flags flags(program.settings, program, "Durations need a unit, such as 250ms or 5s.");
  flags.parse(argc, argv);
  std::set<std::string> given;
  for (const Setting& setting : program.settings) {
    flags.assign(setting);
    if (flags.has(setting)) given.insert(setting.name);
  }
  return given;
}

}  // namespace spillway
