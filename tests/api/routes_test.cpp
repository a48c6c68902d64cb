#include "api/service.hpp"

namespace spillway::test {
namespace {

Response names_its_thread(const Request&) { return text(this_thread::name()); }

TEST(Routes, EachMethodHasItsOwnHandler) {
  Service server;
  server.get("/thing", says("GET"));
  server.post("/thing", says("POST"));
  server.put("/thing", says("PUT"));
  server.patch("/thing", says("PATCH"));
  server.del("/thing", says("DELETE"));
  server.route(Method::options, "/thing", says("OPTIONS"));
  for (const char* method : {"GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}) {
    EXPECT_EQ(server.ask(method, "/thing").body, method);
  }
}

TEST(Routes, AnotherMethodIsToldWhatThePathTakes) {
  Service server;
  server.get("/thing", says("a thing"));
  const Reply refused = server.ask("POST", "/thing");
  EXPECT_EQ(refused.verdict(), "405 method_not_allowed");
  EXPECT_EQ(refused.header("allow"), "GET, HEAD, OPTIONS");
  EXPECT_EQ(server.ask("OPTIONS", "/thing").status, 204);
  EXPECT_EQ(server.fetch("/thing/").verdict(), "404 not_found");

  Client client = server.connect();
  client.send(request("HEAD", "/thing"));
  EXPECT_EQ(client.read_head().header("content-length"), "7");
  EXPECT_EQ(client.get("/thing").body, "a thing");
}

TEST(Routes, ALiteralBeatsAParameterWhichBeatsATail) {
  Service server;
  server.get("/a/{rest...}",
             [](const Request& request) { return text("tail " + request.param<std::string>("rest")); });
  server.get("/a/{one}",
             [](const Request& request) { return text("one " + request.param<std::string>("one")); });
  server.get("/a/b", says("literal"));
  EXPECT_EQ(server.fetch("/a/b").body, "literal");
  EXPECT_EQ(server.fetch("/a/%62").body, "literal");
  EXPECT_EQ(server.fetch("/a/x%2Fy+z").body, "one x/y+z");
  EXPECT_EQ(server.fetch("/a/b/c%20d?e=f").body, "tail b/c d");
  EXPECT_EQ(server.fetch("/a/").body, "tail ");
  EXPECT_EQ(server.fetch("/a").status, 404);
}

TEST(Routes, AllSpellingsOfAPathLookTheSameToChecksAndHandlers) {
  Service server;
  server.before_queue([](const Request& request) -> std::optional<Response> {
    if (request.path().starts_with("/admin") || request.path().starts_with("/@")) return Response(401);
    return std::nullopt;
  });
  const auto says_path = [](const Request& request) { return text(std::string(request.path())); };
  for (const char* pattern : {"/admin", "/@me", "/café", "/any/{rest...}"}) server.get(pattern, says_path);
  EXPECT_EQ(server.fetch("/%61dm%69n").status, 401);
  EXPECT_EQ(server.fetch("/%40me").status, 404);
  EXPECT_EQ(server.fetch("/%2561dmin").status, 404);
  for (const char* path : {"/caf%C3%A9", "/c%61f%c3%a9", "/café"}) {
    EXPECT_EQ(server.fetch(path).body, "/caf%C3%A9");
  }
  EXPECT_EQ(server.fetch("/any/%7E%2d%2561%2f%3a:?%61").body, "/any/~-%2561%2F%3A:");
}

TEST(Routes, NoParameterLeadsOutOfAFolder) {
  Service server;
  const auto says_name = [](const Request& request) { return text(std::string(request.param("name"))); };
  server.get("/one/{name}", says_name);
  server.get("/rest/{name...}", says_name);
  for (const std::string route : {"/one/", "/rest/"}) {
    for (const char* name : {"..%2F..%2Fx", "a%2F..", "%2Fetc", ".%2fx", "..%00x"}) {
      EXPECT_EQ(body_or_field(server.fetch(route + name)), "400 name") << route << name;
    }
    for (const char* name : {"..", ".", "%2e%2E", "a/../b", "../one/x"}) {
      EXPECT_EQ(server.fetch(route + name).verdict(), "400 bad_target") << route << name;
    }
    EXPECT_EQ(server.fetch(route + "A%2FB").body, "A/B");
    EXPECT_EQ(server.fetch(route + "..a%2F.b%2F...").body, "..a/.b/...");
    EXPECT_EQ(server.fetch(route + "%252e%252e").body, "%2e%2e");
  }
  EXPECT_EQ(body_or_field(server.fetch("/rest//etc/passwd")), "400 name");
}

TEST(Routes, OneThatIsAllowedLongIsNotStuckMeanwhile) {
  Service server({.pool = {.stuck_after = 1ms}});
  server.get("/long", hold, {.timeout = 15min});
  server.get("/hold", hold);
  const Client allowed = server.begin("/long");
  ASSERT_TRUE(eventually([&] { return !server.pool().running().empty(); }));
  Client usual = server.occupy_worker();
  ASSERT_TRUE(
      eventually([&] { return server.pool().stats().stuck >= 1 && server.pool().running().size() == 2; }));
  usual.vanish();
  ASSERT_TRUE(server.counts(Outcome::cancelled, 1));
  EXPECT_EQ(server.pool().stats().stuck, 0);
}

TEST(Routes, ALongerTimeoutForThePoolMovesStuckAfterUnlessThatIsSet) {
  EXPECT_EQ(Server({.pool = {.request_timeout = 15min}}).pool().stats().settings.stuck_after, 15min + 30s);
  EXPECT_EQ(
      Server({.pool = {.request_timeout = 15min, .stuck_after = 2s}}).pool().stats().settings.stuck_after,
      2s);
}

TEST(Routes, ABodyInAnEncodingThatIsNotDecodedIsRefused) {
  Service server;
  server.post("/", says("ran"));
  server.post("/own", says("ran"), {.allow_encoded_body = true});
  EXPECT_EQ(server.ask("POST", "/own", "a=1", "Content-Encoding: gzip\r\n").body, "ran");
  for (const std::string encoding : {"gzip", "identity, br"}) {
    const Reply reply = server.ask("POST", "/", "a=1", "Content-Encoding: " + encoding + "\r\n");
    EXPECT_EQ(reply.verdict(), "415 unsupported_encoding");
    EXPECT_EQ(reply.header("accept-encoding"), "identity");
  }
  EXPECT_EQ(server.ask("POST", "/", "a=1", "Content-Encoding: Identity\r\n").body, "ran");
  EXPECT_EQ(server.ask("POST", "/", {}, "Content-Encoding: gzip\r\n").body, "ran");
}

TEST(Routes, AThousandAreToldApart) {
  Service server;
  for (int index = 0; index < 1000; ++index) {
    server.get("/r" + std::to_string(index) + "/{id}", says(std::to_string(index)));
  }
  Client client = server.connect();
  for (int index = 0; index < 1000; index += 37) {
    EXPECT_EQ(client.get("/r" + std::to_string(index) + "/1").body, std::to_string(index));
  }
}

TEST(Routes, OneThatConflictsOrIsMalformedIsRefusedAtStart) {
  const std::vector<std::pair<std::string, std::string>> complaints{
      {"/items/{name}", "GET /items/{name} conflicts with GET /items/{id}"},
      {"items", "must begin with '/'"},
      {"/users/:id", "write {name}"},
      {"/files/*", "{name...}"},
      {"/{rest...}/more", "goes on after"},
      {"/{a}/{a}", "a different name"}};
  for (const auto& [pattern, complaint] : complaints) {
    Service server;
    server.get("/items/{id}", says(""));
    server.get(pattern, says(""));
    EXPECT_THAT([&server] { server.start(); }, ThrowsMessage<std::invalid_argument>(HasSubstr(complaint)));
  }
}

TEST(Routes, WrongOptionsAreRefused) {
  Service server;
  EXPECT_THROW(server.get("/", says(""), {.timeout = -1s}), std::invalid_argument);
  server.get("/", says(""), {.pool = "reprots"});
  EXPECT_THAT([&] { server.start(); }, ThrowsMessage<std::invalid_argument>(HasSubstr("reprots")));
}

TEST(Routes, AFullPoolLeavesTheOthersAlone) {
  Service server({.pool = {.max = 1, .queue = 0}, .pools = {{"reports", {.routes = {"/moved"}}}}});
  server.get("/hold", hold);
  server.get("/plain", names_its_thread);
  server.get("/report", names_its_thread, {.pool = "reports"});
  server.get("/moved", names_its_thread);
  const Client holder = server.occupy_worker();
  EXPECT_EQ(server.fetch("/plain").verdict(), "503 rejected");
  EXPECT_THAT(server.fetch("/report").body, StartsWith("reports-"));
  EXPECT_THAT(server.fetch("/moved").body, StartsWith("reports-"));
}

TEST(Routes, ATimeoutOfItsOwnReplacesThePools) {
  const auto allowance = [](const Request& request) {
    if (request.deadline() == never) return text("none");
    return text(std::to_string(
        std::chrono::round<std::chrono::minutes>(request.deadline() - request.queued_at()).count()));
  };
  Service server({.pool = {.request_timeout = 10min}});
  server.get("/usual", allowance);
  server.get("/long", allowance, {.timeout = 60min});
  server.get("/endless", allowance, {.timeout = 0s});
  server.get("/short", hold, {.timeout = 20ms});
  EXPECT_EQ(server.fetch("/usual").body, "10");
  EXPECT_EQ(server.fetch("/long").body, "60");
  EXPECT_EQ(server.fetch("/endless").body, "none");
  EXPECT_EQ(server.fetch("/long", "X-Request-Timeout-Ms: 1200000\r\n").body, "20");
  EXPECT_EQ(server.fetch("/usual", "X-Request-Timeout-Ms: 1200000\r\n").body, "10");
  // On a busy machine the time can run out before a worker has started.
  EXPECT_THAT(server.fetch("/short").verdict(), testing::AnyOf("504 deadline", "503 queue_timeout"));
  EXPECT_TRUE(server.counts(Outcome::expired, 1));
}

TEST(Routes, ABodyLimitOfItsOwnReplacesTheServers) {
  Service server({.max_body_bytes = 10});
  server.post("/usual", says(""));
  server.post("/small", says(""), {.max_body_bytes = 2});
  server.post("/large", says(""), {.max_body_bytes = 100});
  for (const auto& [path, limit] : {std::pair{"/usual", 10}, {"/small", 2}, {"/large", 100}}) {
    EXPECT_EQ(server.ask("POST", path, std::string(limit, 'x')).status, 200) << path;
    EXPECT_EQ(server.ask("POST", path, std::string(limit + 1, 'x')).status, 413) << path;
  }
  const std::string chunked = request("POST", "/small", {}, "Transfer-Encoding: chunked\r\n");
  EXPECT_EQ(server.connect().ask(chunked + "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n").status, 413);
}

}  // namespace
}  // namespace spillway::test
