#include "admin/control.hpp"

#include <openssl/crypto.h>

#include "admin/status.hpp"
#include "http/text.hpp"
#include "http/url.hpp"
#include "runtime.hpp"
#include "settings/lookup.hpp"
#include "settings/table.hpp"

namespace spillway::detail {
namespace {

bool bears_token(const Request& request, std::string_view token) {
  const auto [scheme, rest] = split_at(request.header("Authorization").value_or(""), ' ');
  const std::string_view given = trim(rest);
  return equal_ignoring_case(scheme, "Bearer") && given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

void assign_members(std::string_view body, std::span<const Setting> settings) {
  const nlohmann::json changes = parse_json(body);
  if (!changes.is_object())
    throw HttpError({400, "bad_json", R"(the body must be an object, such as {"max": 8})"});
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

// With no token, the Host must be loopback too: a web page can point a name of its own at 127.0.0.1.
std::optional<Problem> why_not_permitted(const Runtime& runtime, const Request& request) {
  if (const std::string& token = runtime.options().admin_token; !token.empty()) {
    if (bears_token(request, token)) return std::nullopt;
    return Problem{401, "unauthorized", "a change needs the admin token, as Authorization: Bearer TOKEN"};
  }
  const std::optional<Authority> host = parse_authority(request.header("Host").value_or(""));
  if (runtime.admin_port().is_loopback() && host && is_loopback_host(host->host)) return std::nullopt;
  return Problem{403, "forbidden",
                 "without an admin-token, changes need a loopback admin address and a loopback Host"};
}

Response change_pool(Runtime& runtime, const Request& request) {
  return if_permitted(runtime, request, [&](const std::string& name) {
    const auto found = runtime.pools().all().find(name);
    if (found == runtime.pools().all().end())
      throw HttpError({404, "not_found", "there is no pool named " + name});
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
    if (found == runtime.downstreams().end())
      throw HttpError({404, "not_found", "there is no downstream named " + name});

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
