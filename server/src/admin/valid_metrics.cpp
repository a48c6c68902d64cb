#include "admin/valid_metrics.hpp"

#include <algorithm>
#include <optional>

#include <spillway/json.hpp>

#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway::detail {
namespace {

using prometheus::MetricType;

bool is_metric_name(std::string_view name, std::string_view punctuation) {
  return is_word(name, punctuation) && !is_digit(name.front());
}

std::string as_utf8(const std::string& text) try {
  std::ignore = Json(text).dump();
  return text;
} catch (const Json::type_error&) {
  return percent_encode(text, path_punctuation);
}

// prometheus-cpp escapes labels, but not this.
std::string as_help(const std::string& text) {
  std::string help;
  for (const char letter : as_utf8(text)) {
    if (letter == '\\') help += letter;
    help += is_control(letter) ? ' ' : letter;
  }
  return std::string(trim(help));
}

std::vector<std::string> sample_names(const prometheus::MetricFamily& family) {
  const std::string& name = family.name;
  if (family.type == MetricType::Histogram) return {name, name + "_sum", name + "_count", name + "_bucket"};
  if (family.type == MetricType::Summary) return {name, name + "_sum", name + "_count"};
  return {name};
}

// What tells a series from the others of its family; nothing if a label's name is not allowed.
std::optional<std::string> identity_of(const prometheus::ClientMetric& series, MetricType type) {
  std::map<std::string_view, std::string_view> labels;
  if (type == MetricType::Histogram) labels["le"];
  if (type == MetricType::Summary) labels["quantile"];
  for (const auto& [name, value] : series.label) {
    if (!is_metric_name(name, "_") || name.starts_with("__") || !labels.emplace(name, value).second) {
      return std::nullopt;
    }
  }
  std::string identity;
  for (const auto& [name, value] : labels) {
    if (!value.empty()) identity.append("\xFF").append(name).append("=").append(value);
  }
  return identity;
}

template <class Item>
void keep_last_of_each(std::vector<Item>& items, double Item::* bound) {
  std::map<double, Item> by_bound;
  for (const Item& item : items) by_bound[item.*bound] = item;
  items.clear();
  for (const auto& [key, item] : by_bound) items.push_back(item);
}

}  // namespace

void ValidMetrics::add(prometheus::MetricFamily family) {
  prometheus::MetricFamily* const merged = family_for(family);
  if (merged == nullptr) return;
  for (prometheus::ClientMetric& series : family.metric) {
    for (auto& label : series.label) label.value = as_utf8(label.value);
    keep_last_of_each(series.histogram.bucket, &prometheus::ClientMetric::Bucket::upper_bound);
    keep_last_of_each(series.summary.quantile, &prometheus::ClientMetric::Quantile::quantile);
    const std::optional<std::string> identity = identity_of(series, family.type);
    if (!identity) {
      complain(family.name, "has a label whose name is not allowed, or is repeated");
    } else if (!series_.insert(family.name + *identity).second) {
      complain(family.name, "has the same labels as an earlier one");
    } else {
      merged->metric.push_back(std::move(series));
    }
  }
}

prometheus::MetricFamily* ValidMetrics::family_for(const prometheus::MetricFamily& given) {
  if (!is_metric_name(given.name, "_:")) {
    complain(given.name, "has a name that is not allowed");
    return nullptr;
  }
  const std::vector<std::string> names = sample_names(given);
  for (const std::string& name : names) {
    const auto taken = family_of_sample_.find(name);
    if (taken == family_of_sample_.end()) continue;
    prometheus::MetricFamily& earlier = families_[taken->second];
    if (earlier.name == given.name && earlier.type == given.type) return &earlier;
    complain(given.name, "clashes with " + earlier.name + ", which is of another type");
    return nullptr;
  }
  for (const std::string& name : names) family_of_sample_[name] = families_.size();
  families_.push_back({given.name, as_help(given.help), given.type, {}});
  return &families_.back();
}

void ValidMetrics::complain(const std::string& name, const std::string& why) {
  complaints_.insert("/metrics leaves out a series of '" + name + "', which " + why);
}

}  // namespace spillway::detail
