#include "admin/admin.hpp"

#include "admin/control.hpp"
#include "admin/exposition.hpp"
#include "admin/live.hpp"
#include "admin/page.hpp"
#include "admin/server_control.hpp"
#include "admin/status.hpp"
#include "http/problems.hpp"

namespace spillway::detail {
namespace {

Response readiness(const ServerControl& server) {
  if (server.is_draining()) return reply_for({.cause = Cause::shut_down});
  return server.is_ready() ? text("ready\n") : not_ready_reply();
}

}  // namespace

void add_admin_routes(Router& router, ServerControl& server) {
  const auto add = [&router](Method method, std::string pattern, Handler handler) {
    router.add({.method = method, .pattern = std::move(pattern), .handler = std::move(handler)});
  };
  for (const Method method : {Method::get, Method::options}) {  // HAProxy probes with OPTIONS
    add(method, "/healthz", [](const Request&) { return text("ok\n"); });
    add(method, "/readyz", [&server](const Request&) { return readiness(server); });
  }
  add(Method::get, "/metrics", [&server, complaints = std::set<std::string>()](const Request&) mutable {
    return bytes(expose_metrics(server, complaints), "text/plain; version=0.0.4; charset=utf-8");
  });
  add(Method::get, "/pools", [&server](const Request&) { return json(status_of_pools(server)); });
  add(Method::get, "/downstreams", [&server](const Request&) { return json(status_of_downstreams(server)); });
  add(Method::get, "/pools/{name}", [&server](const Request& request) { return show_pool(server, request); });
  add(Method::get, "/downstreams/{name}",
      [&server](const Request& request) { return show_downstream(server, request); });
  add(Method::patch, "/pools/{name}",
      [&server](const Request& request) { return change_pool(server, request); });
  add(Method::patch, "/downstreams/{name}",
      [&server](const Request& request) { return change_downstream(server, request); });

  for (const PageFile& file : page_files()) {
    add(Method::get, file.name == "index.html" ? "/" : "/page/" + std::string(file.name),
        [&file](const Request&) { return serve_page_file(file); });
  }
  add(Method::get, "/live", [feed = std::make_shared<LiveFeed>(server)](const Request& request) {
    return json(feed->report(request));
  });
}

}  // namespace spillway::detail
