#include "admin/control.hpp"

#include <fmt/format.h>

#include "admin/permission.hpp"
#include "admin/server_control.hpp"
#include "admin/status.hpp"
#include "settings/lookup.hpp"
#include "settings/table.hpp"

namespace spillway::detail {
namespace {

Executor& pool_in(ServerControl& server, const Request& request) {
  const std::string name(request.param("name"));
  const auto found = server.executors().find(name);
  if (found == server.executors().end()) {
    throw HttpError({404, "not_found", "there is no pool named " + name});
  }
  return found->second;
}

Downstream& downstream_in(ServerControl& server, const Request& request) {
  const std::string name(request.param("name"));
  const auto found = std::ranges::find(server.downstreams(), name, &Downstream::name);
  if (found == server.downstreams().end()) {
    throw HttpError({404, "not_found", "there is no downstream named " + name});
  }
  return *found;
}

std::string as_flag_text(const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  const std::string digits = whole_number_in(value);
  return digits.empty() ? value.dump() : digits;
}

void assign_members(std::string_view body, std::span<const Setting> settings) {
  const nlohmann::json changes = parse_json(body);
  if (!changes.is_object()) {
    throw HttpError({400, "bad_json", R"(the body must be an object, such as {"max": 8})"});
  }
  for (const auto& [name, value] : changes.items()) {
    try {
      assign(find_setting(settings, name), as_flag_text(value), name);
    } catch (const std::invalid_argument& complaint) {
      throw HttpError({.status = 400, .reason = "bad_setting", .detail = complaint.what(), .field = name});
    }
  }
}

// Runs `change`, if the request may.
template <class Change>
Response if_permitted(const ServerControl& server, const Request& request, Change change) {
  if (std::optional<Problem> refusal = why_not_permitted(server, request)) {
    Response response = problem(*std::move(refusal));
    if (response.status() == 401) response.add_header("WWW-Authenticate", "Bearer");
    return response;
  }
  try {
    return json(change());
  } catch (const std::invalid_argument& complaint) {
    return problem({400, "bad_setting", complaint.what()});
  }
}

}  // namespace

Response show_pool(ServerControl& server, const Request& request) {
  return json(status_of(pool_in(server, request).stats()));
}

Response show_downstream(ServerControl& server, const Request& request) {
  return json(status_of(downstream_in(server, request).stats()));
}

Response change_pool(ServerControl& server, const Request& request) {
  return if_permitted(server, request, [&] {
    Executor& pool = pool_in(server, request);
    PoolOptions changes;
    assign_members(request.body(), pool_settings(changes));
    if (server.options().mode == Mode::thread_per_request &&
        thread_per_request.with(changes) != changes.with(thread_per_request)) {
      throw std::invalid_argument(
          "in mode thread-per-request there is no pool to size; the timeouts can be changed");
    }
    pool.reconfigure(changes);
    server.log_settings_of(pool);
    return status_of(pool.stats());
  });
}

Response change_downstream(ServerControl& server, const Request& request) {
  return if_permitted(server, request, [&] {
    Downstream& downstream = downstream_in(server, request);
    DownstreamStats wanted = downstream.stats();
    assign_members(request.body(), downstream_settings(wanted));
    downstream.reconfigure({.capacity = wanted.capacity, .timeout = wanted.timeout, .order = wanted.order});
    server.log().write(LogLevel::info,
                       fmt::format("downstream {}: capacity {}, timeout {}, order {}", downstream.name(),
                                   wanted.capacity, show_duration(wanted.timeout), name_of(wanted.order)));
    return status_of(downstream.stats());
  });
}

}  // namespace spillway::detail
