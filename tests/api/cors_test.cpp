#include "api/service.hpp"

namespace spillway::test {
namespace {

constexpr const char* app = "https://app.example";
constexpr const char* from_app = "Origin: https://app.example\r\n";

Reply preflight(Service& server, const std::string& headers = from_app) {
  return server.ask("OPTIONS", "/", {}, headers + "Access-Control-Request-Method: PUT\r\n");
}

std::string allowed_origin(const Reply& reply) { return reply.header("access-control-allow-origin"); }

TEST(Cors, IsOffUnlessAskedFor) {
  Service server;
  server.get("/", says(""));
  EXPECT_THAT(server.fetch("/", from_app).head, Not(HasSubstr("Access-Control")));
  EXPECT_THAT(preflight(server).head, Not(HasSubstr("Access-Control")));
}

TEST(Cors, APreflightIsAnsweredBeforeReadinessChecksAndQueue) {
  Service server({.cors = {.origins = {app}}});
  server.before_queue([](const Request&) { return problem({401, "unknown_user"}); });
  server.route(Method::options, "/", says(""));
  server.set_ready(false);
  const Reply reply =
      preflight(server, from_app + std::string("Access-Control-Request-Headers: x-a, x-é\r\n"));
  EXPECT_EQ(reply.status, 204);
  EXPECT_EQ(allowed_origin(reply), app);
  EXPECT_EQ(reply.header("access-control-allow-methods"), "PUT");
  EXPECT_EQ(reply.header("access-control-allow-headers"), "x-a, x-é");
  EXPECT_EQ(reply.header("access-control-max-age"), "600");
  server.set_ready(true);
  EXPECT_EQ(preflight(server).status, 204);
  EXPECT_EQ(server.pool().stats().submitted, 0);
}

TEST(Cors, EveryReplyHasItsHeaders) {
  Service server({.pool = {.max = 1, .queue = 0}, .max_body_bytes = 1, .cors = {.origins = {app}}});
  server.on_problem([](const Problem&, Response& response) { response = text("reshaped"); });
  Downstream& db = server.add_downstream({.capacity = 1, .timeout = 1ms});
  const Downstream::Place only_place = db.acquire();
  server.get("/hold", hold);
  server.get("/", says(""));
  server.post("/", says(""));
  server.get("/stream", [](const Request&) { return event_stream([](Stream&) {}); });
  server.get("/fail", throws(std::runtime_error("")));
  server.get("/db", [&db](const Request&) {
    const Downstream::Place place = db.acquire();
    return Response();
  });
  server.get("/slow", hold, {.timeout = 50ms});

  const auto expect_headers = [](const Reply& reply, int status) {
    EXPECT_EQ(reply.status, status);
    EXPECT_EQ(allowed_origin(reply), app) << status;
    EXPECT_EQ(reply.header("vary"), "Origin");
    EXPECT_THAT(reply.header("access-control-expose-headers"), HasSubstr("Retry-After"));
  };
  for (const auto& [path, status] :
       {std::pair{"/", 200}, {"/stream", 200}, {"/no", 404}, {"/fail", 500}, {"/db", 504}}) {
    expect_headers(server.fetch(path, from_app), status);
  }
  expect_headers(server.ask("PUT", "/", {}, from_app), 405);
  expect_headers(server.ask("POST", "/", "too long", from_app), 413);
  Client holder = server.occupy_worker();
  expect_headers(server.fetch("/", from_app), 503);
  holder.vanish();
  Reply late;
  EXPECT_TRUE(eventually([&] { return (late = server.fetch("/slow", from_app)).status != 503; }));
  expect_headers(late, 504);
}

TEST(Cors, AnotherOriginIsGivenNothing) {
  Service server({.cors = {.origins = {app}}});
  server.get("/", says(""));
  for (const std::string origin : {"https://app.example.org", "http://app.example", "null"}) {
    const std::string header = "Origin: " + origin + "\r\n";
    EXPECT_EQ(preflight(server, header).verdict(), "403 origin_not_allowed");
    const Reply reply = server.fetch("/", header);
    EXPECT_THAT(reply.head, Not(HasSubstr("Access-Control")));
    EXPECT_EQ(reply.header("vary"), "Origin");
  }
}

TEST(Cors, FollowsItsOptions) {
  Service open({.cors = {.origins = {"*"}}});
  EXPECT_EQ(allowed_origin(open.fetch("/", from_app)), "*");

  Service strict({.cors = {.origins = {"http://localhost:3000", app},
                           .headers = {"X-A", "X-B"},
                           .exposed_headers = {"ETag"},
                           .credentials = true}});
  const Reply reply = preflight(strict, from_app + std::string("Access-Control-Request-Headers: x-c\r\n"));
  EXPECT_EQ(reply.header("access-control-allow-headers"), "X-A, X-B");
  EXPECT_EQ(reply.header("access-control-allow-credentials"), "true");
  EXPECT_THAT(strict.fetch("/", from_app).header("access-control-expose-headers"), HasSubstr("ETag"));
}

TEST(Cors, OptionsThatNoBrowserWouldHonourAreRefused) {
  for (const CorsOptions& options : {CorsOptions{.origins = {"*"}, .credentials = true},
                                     {.origins = {"app.example"}},
                                     {.origins = {"https://app.example/"}},
                                     {.origins = {"https://*.example"}},
                                     {.origins = {app}, .headers = {"X-A, X-B"}}}) {
    EXPECT_THAT([&] { Server({.cors = options}); },
                ThrowsMessage<std::invalid_argument>(StartsWith("cors: ")))
        << options.origins.front();
  }
}

TEST(CrossOrigin, APageFromElsewhereMayReadButNotWrite) {
  Service server;
  for (const Method method : {Method::get, Method::post, Method::put, Method::patch, Method::del}) {
    server.route(method, "/", says(""));
  }
  for (const char* headers :
       {"", "Sec-Fetch-Site: none\r\n", "Sec-Fetch-Site: same-origin\r\nOrigin: https://front\r\n",
        "Origin: http://localhost\r\n", "Origin: https://LOCALHOST:443\r\n"}) {
    EXPECT_EQ(server.ask("POST", "/", {}, headers).status, 200) << headers;
  }
  for (const char* headers :
       {"Sec-Fetch-Site: cross-site\r\n", "Sec-Fetch-Site: same-site\r\nOrigin: http://localhost\r\n",
        "Origin: http://localhost:3000\r\n", "Origin: http://localhost.example\r\n", "Origin: null\r\n"}) {
    for (const char* method : {"POST", "PUT", "PATCH", "DELETE"}) {
      EXPECT_EQ(server.ask(method, "/", {}, headers).verdict(), "403 cross_origin") << method << headers;
    }
    EXPECT_EQ(server.fetch("/", headers).status, 200);
  }
  EXPECT_THAT(server.ask("POST", "/", {}, from_app).body,
              HasSubstr("Origin is 'https://app.example', and Host is 'localhost'"));
}

TEST(CrossOrigin, AListedOriginMayWriteButAnyOriginOnlyWithoutCookies) {
  const std::string marked = std::string("Sec-Fetch-Site: cross-site\r\n") + from_app;
  Service listed({.cors = {.origins = {app}}});
  Service open({.cors = {.origins = {"*"}}});
  for (Service* server : {&listed, &open}) server->post("/", says(""));
  EXPECT_EQ(listed.ask("POST", "/", {}, marked + "Cookie: a=1\r\n").status, 200);
  EXPECT_EQ(listed.ask("POST", "/", {}, "Origin: https://other.example\r\n").status, 403);
  EXPECT_EQ(open.ask("POST", "/", {}, marked).status, 200);
  EXPECT_EQ(open.ask("POST", "/", {}, marked + "Cookie: a=1\r\n").status, 403);
}

TEST(CrossOrigin, ARouteMayAllowIt) {
  Service server;
  server.post("/", says("posted"), {.allow_cross_origin = true});
  EXPECT_EQ(server.ask("POST", "/", {}, "Sec-Fetch-Site: cross-site\r\nCookie: a=1\r\n").body, "posted");
}

}  // namespace
}  // namespace spillway::test
