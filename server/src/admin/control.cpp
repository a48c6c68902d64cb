#include "admin/control.hpp"

#include "admin/permission.hpp"
#include "admin/status.hpp"
#include "runtime.hpp"
#include "settings/lookup.hpp"
#include "settings/table.hpp"

namespace spillway::detail {
namespace {

void assign_members(std::string_view body, std::span<const Setting> settings) {
  const nlohmann::json changes = parse_json(body);
  if (!changes.is_object()) {
    throw HttpError({400, "bad_json", R"(the body must be an object, such as {"max": 8})"});
  }
  for (const auto& [name, value] : changes.items()) {
    try {
      assign(find_setting(settings, name), value.is_string() ? value.get<std::string>() : value.dump(), name);
    } catch (const std::invalid_argument& complaint) {
      throw HttpError({.status = 400, .reason = "bad_setting", .detail = complaint.what(), .field = name});
    }
  }
}

// Runs `change` on the named part of the server, if the request may.
template <class Change>
Response if_permitted(const Runtime& runtime, const Request& request, Change change) {
  if (std::optional<Problem> refusal = why_not_permitted(runtime, request)) {
    Response response = problem(*std::move(refusal));
    if (response.status() == 401) response.add_header("WWW-Authenticate", "Bearer");
    return response;
  }
  try {
    return json(change(std::string(request.param("name"))));
  } catch (const std::invalid_argument& complaint) {
    return problem({400, "bad_setting", complaint.what()});
  }
}

}  // namespace

Response change_pool(Runtime& runtime, const Request& request) {
  return if_permitted(runtime, request, [&](const std::string& name) {
    const auto found = runtime.pools().all().find(name);
    if (found == runtime.pools().all().end()) {
      throw HttpError({404, "not_found", "there is no pool named " + name});
    }
    Executor& pool = found->second;

    PoolOptions changes;
    assign_members(request.body(), pool_settings(changes));
    if (runtime.options().mode == Mode::thread_per_request &&
        thread_per_request.with(changes) != changes.with(thread_per_request)) {
      throw std::invalid_argument(
          "in mode thread-per-request there is no pool to size; the timeouts can be changed");
    }
    pool.reconfigure(changes);
    runtime.pools().describe(pool);
    return status_of(pool.stats());
  });
}

Response change_downstream(Runtime& runtime, const Request& request) {
  return if_permitted(runtime, request, [&](const std::string& name) {
    const auto found = std::ranges::find(runtime.downstreams(), name, &Downstream::name);
    if (found == runtime.downstreams().end()) {
      throw HttpError({404, "not_found", "there is no downstream named " + name});
    }

    DownstreamStats wanted = found->stats();
    assign_members(request.body(), downstream_settings(wanted));
    found->reconfigure({.capacity = wanted.capacity, .timeout = wanted.timeout});
    runtime.log().write(LogLevel::info, "downstream " + name + ": capacity " +
                                            std::to_string(wanted.capacity) + ", timeout " +
                                            show_duration(wanted.timeout));
    return status_of(found->stats());
  });
}

}  // namespace spillway::detail
