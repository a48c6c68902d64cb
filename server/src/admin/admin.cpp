#include "admin/admin.hpp"

#include "admin/control.hpp"
#include "admin/exposition.hpp"
#include "admin/live.hpp"
#include "admin/page.hpp"
#include "admin/status.hpp"
#include "http/problems.hpp"
#include "runtime.hpp"

namespace spillway::detail {
namespace {

Response readiness(const Site& site) {
  if (site.draining) return reply_for({.cause = Cause::shut_down});
  return site.ready ? text("ready\n") : not_ready_reply();
}

}  // namespace

void add_admin_routes(Router& router, Runtime& runtime) {
  const auto add = [&router](Method method, std::string pattern, Handler handler) {
    router.add({.method = method, .pattern = std::move(pattern), .handler = std::move(handler)});
  };
  for (const Method method : {Method::get, Method::options}) {  // HAProxy probes with OPTIONS
    add(method, "/healthz", [](const Request&) { return text("ok\n"); });
    add(method, "/readyz", [&runtime](const Request&) { return readiness(runtime.site()); });
  }
  add(Method::get, "/metrics", [&runtime, complaints = std::set<std::string>()](const Request&) mutable {
    return bytes(expose_metrics(runtime, complaints), "text/plain; version=0.0.4; charset=utf-8");
  });
  add(Method::get, "/pools", [&runtime](const Request&) { return json(status_of_pools(runtime)); });
  add(Method::get, "/downstreams",
      [&runtime](const Request&) { return json(status_of_downstreams(runtime)); });
  add(Method::get, "/pools/{name}",
      [&runtime](const Request& request) { return show_pool(runtime, request); });
  add(Method::get, "/downstreams/{name}",
      [&runtime](const Request& request) { return show_downstream(runtime, request); });
  add(Method::patch, "/pools/{name}",
      [&runtime](const Request& request) { return change_pool(runtime, request); });
  add(Method::patch, "/downstreams/{name}",
      [&runtime](const Request& request) { return change_downstream(runtime, request); });

  for (const PageFile& file : page_files()) {
    add(Method::get, file.name == "index.html" ? "/" : "/page/" + std::string(file.name),
        [&file](const Request&) { return serve_page_file(file); });
  }
  add(Method::get, "/live", [feed = std::make_shared<LiveFeed>(runtime)](const Request& request) {
    return json(feed->report(request));
  });
}

}  // namespace spillway::detail
