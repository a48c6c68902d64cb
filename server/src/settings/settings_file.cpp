#include "settings/settings_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>

#include "http/text.hpp"
#include "settings/lookup.hpp"
#include "settings/table.hpp"

namespace spillway::detail {
namespace {

// A complaint that already says where.
struct Located : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// Calls `read` with each name and value, and adds the line to whatever it complains of.
template <class Reader>
void for_each_key(const toml::table& table, const std::string& file, Reader read) {
  for (const auto& [key, value] : table) {
    try {
      read(std::string(key.str()), value);
    } catch (const Located&) {
      throw;
    } catch (const std::invalid_argument& complaint) {
      throw Located(fmt::format("{}:{}: {}", file, key.source().begin.line, complaint.what()));
    }
  }
}

std::vector<std::string> read_list(const toml::node& node, const std::string& complaint) {
  const toml::array* const list = node.as_array();
  if (list == nullptr || (!list->empty() && !list->is_homogeneous<std::string>())) {
    throw std::invalid_argument(complaint);
  }
  std::vector<std::string> items;
  for (const toml::node& item : *list) items.push_back(item.ref<std::string>());
  return items;
}

void assign_key(std::span<const Setting> settings, const std::string& name, const toml::node& value) {
  const Setting& setting = find_setting(settings, name);
  std::ostringstream text;
  if (setting.kind == Setting::Kind::list && !value.is_string()) {
    for (const std::string& item :
         read_list(value, name + R"( must be a list of texts, such as ["a", "b"])")) {
      text << item << ',';
    }
  } else if (!value.is_value()) {
    throw std::invalid_argument(name + " must be a single value, not a list or a table");
  } else if (value.is_string()) {
    text << value.ref<std::string>();
  } else if (value.is_integer()) {
    text << value.ref<std::int64_t>();  // in decimal, however it was written
  } else if (value.is_floating_point() && setting.kind == Setting::Kind::count) {
    text << fmt::to_string(value.ref<double>());  // 32.0 is 32
  } else {
    text << toml::node_view(value);
  }
  assign(setting, text.str(), name);
}

const toml::table& table_of_pools(const toml::node& node) {
  if (!node.is_table()) {
    throw std::invalid_argument("each pool must be a table, which begins with [pools.NAME]");
  }
  return *node.as_table();
}

// TOML itself refuses a key that is given twice in one spelling.
void refuse_repeats(const toml::table& table, const std::string& file) {
  std::set<std::string> names;
  for_each_key(table, file, [&names](const std::string& name, const toml::node&) {
    if (!names.insert(folded(name)).second)
      throw std::invalid_argument(name + " is given twice, in two spellings");
  });
}

void read_pool(const toml::table& table, const std::string& file, std::span<const Setting> top_level,
               NamedPool& pool) {
  std::vector<Setting> settings = pool_settings(pool.options);
  settings.push_back({.name = "routes", .help = {}});  // to be suggested
  refuse_repeats(table, file);
  for_each_key(table, file, [&](const std::string& name, const toml::node& value) {
    if (folded(name) == "routes") {
      pool.routes = read_list(value, R"(routes must be a list of patterns, such as ["/cpu", "/items/{id}"])");
    } else if (setting_named(settings, name) == nullptr && setting_named(top_level, name) != nullptr) {
      throw std::invalid_argument(name + " is not a pool's setting: it belongs at the top, before any table");
    } else {
      assign_key(settings, name, value);
    }
  });
  resolve(pool.options);
}

bool is_quoted(const Setting& setting) {
  return setting.kind == Setting::Kind::text || setting.kind == Setting::Kind::list;
}

std::string_view line_of(std::string_view text, std::size_t number) {
  while (number-- > 1) text = split_at(text, '\n').second;
  return split_at(text, '\n').first;
}

// The value may be a secret: so this repeats none of it, and leaves out what the parser says that it saw.
std::string explain(const toml::parse_error& error, std::string_view text,
                    std::span<const Setting> settings) {
  const std::string_view description = error.description();
  const std::string_view line = line_of(text, error.source().begin.line);
  if (has_no_break_space(split_at(line, '#').first)) {
    return "this line has a no-break space (U+00A0): type a plain space in its place";
  }
  const auto [key, rest] = split_at(line, '=');
  const Setting* const setting = setting_named(settings, trim(key));
  const std::string_view value = trim(rest);
  const bool is_repeated = description.find("redefine") != std::string_view::npos;
  if (setting != nullptr && !is_repeated && !value.starts_with('"') && !value.starts_with('\'')) {
    if (setting->placeholder == "DURATION") {
      return fmt::format(R"(a duration needs quotes, as in {} = "2s")", setting->name);
    }
    if (setting->placeholder == "SIZE") {
      return fmt::format(R"(a size with a unit needs quotes, as in {} = "8MiB")", setting->name);
    }
    if (is_quoted(*setting) || value.starts_with(show_count(unbounded))) {
      return fmt::format("the value of {} needs quotes", setting->name);
    }
  }
  return fmt::format(R"(this is not TOML in UTF-8 ({}); write name = "text" or name = 1)",
                     description.substr(0, description.find(", saw")));
}

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

std::string write_keys(std::span<const Setting> settings) {
  std::string lines;
  for (const Setting& setting : settings) {
    const std::string value = setting.show();
    const bool is_bare = !is_quoted(setting) && value != show_count(unbounded);
    // What stands in for a secret must not become the secret, if these lines are used as a file.
    const bool is_withheld = setting.is_secret && value.find("(hidden)") != std::string::npos;
    // Nor must a value that follows another stop doing so.
    const bool follows = setting.follows && setting.follows();
    lines += fmt::format("{}{} = {}\n", is_withheld || follows ? "# " : "", setting.name,
                         is_bare ? value : toml_string(value));
  }
  return lines;
}

}  // namespace

void read_settings_file(std::string_view text, const std::string& file, std::span<const Setting> settings,
                        ServerOptions& options) {
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw std::invalid_argument(
        fmt::format("{}:{}: {}", file, error.source().begin.line, explain(error, text, settings)));
  }
  std::vector<Setting> keys(settings.begin(), settings.end());
  keys.push_back({.name = "pools", .help = {}});  // to be suggested
  refuse_repeats(root, file);
  for_each_key(root, file, [&](const std::string& name, const toml::node& value) {
    if (name == "routes" && setting_named(settings, name) == nullptr) {
      throw std::invalid_argument("routes belongs to a pool, below its [pools.NAME]");
    }
    if (folded(name) != "pools") {
      assign_key(keys, name, value);
      return;
    }
    for_each_key(table_of_pools(value), file, [&](const std::string& pool, const toml::node& table) {
      read_pool(table_of_pools(table), file, settings, options.pools[pool]);
    });
  });
}

std::string write_settings_file(std::span<const Setting> settings, ServerOptions& options) {
  std::string text = write_keys(settings);
  for (auto& [name, pool] : options.pools) {
    std::string routes;
    for (const std::string& route : pool.routes) routes += (routes.empty() ? "" : ", ") + toml_string(route);
    text +=
        fmt::format("\n[pools.{}]\n{}routes = [{}]\n", name, write_keys(pool_settings(pool.options)), routes);
  }
  return text;
}

}  // namespace spillway::detail
