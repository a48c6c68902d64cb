#include <spillway/pool_options.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace spillway {
namespace {

// Calls `visit` on each pair of fields with the same name.
template <class Target, class Source, class Visitor>
void for_each_option(Target& target, const Source& source, Visitor visit) {
  visit(target.core, source.core);
  visit(target.max, source.max);
  visit(target.queue, source.queue);
  visit(target.policy, source.policy);
  visit(target.keep_alive, source.keep_alive);
  visit(target.core_timeout, source.core_timeout);
  visit(target.prestart, source.prestart);
  visit(target.growth, source.growth);
  visit(target.order, source.order);
  visit(target.limit, source.limit);
  visit(target.queue_timeout, source.queue_timeout);
  visit(target.request_timeout, source.request_timeout);
  visit(target.stuck_after, source.stuck_after);
}

template <class Target>
Target overlay(Target target, const PoolOptions& source) {
  for_each_option(target, source, [](auto& field, const auto& option) {
    // NOLINTNEXTLINE(bugprone-optional-value-conversion): the field is not always an optional.
    if (option) field = *option;
  });
  return target;
}

void require_not_negative(Duration duration, const std::string& name) {
  if (duration < Duration::zero()) throw std::invalid_argument(name + " must not be negative");
}

}  // namespace

PoolOptions PoolOptions::with(const PoolOptions& changes) const { return overlay(*this, changes); }

PoolOptions PoolOptions::from(const PoolSettings& settings) {
  PoolOptions options;
  for_each_option(options, settings, [](auto& option, const auto& value) { option = value; });
  return options;
}

PoolSettings resolve(const PoolOptions& options) {
  PoolSettings settings = overlay(PoolSettings{}, options);
  if (!options.max) settings.max = std::max(settings.max, settings.core);
  if (!options.core) settings.core = settings.max;

  if (settings.max == 0) throw std::invalid_argument("max must be at least 1");
  if (settings.max < settings.core) {
    throw std::invalid_argument("max (" + std::to_string(settings.max) + ") must not be less than core (" +
                                std::to_string(settings.core) + ")");
  }
  if (settings.core == unbounded) {
    throw std::invalid_argument("core must be set to a number when max is unbounded");
  }
  require_not_negative(settings.keep_alive, "keep_alive");
  require_not_negative(settings.queue_timeout, "queue_timeout");
  require_not_negative(settings.request_timeout, "request_timeout");
  require_not_negative(settings.stuck_after, "stuck_after");
  return settings;
}

}  // namespace spillway
