#include "items/fixtures.hpp"

namespace spillway::test {
namespace {

INSTANTIATE_TEST_SUITE_P(On, Items, testing::Values(Store::sqlite, Store::postgres, Store::pgbouncer),
                         testing::PrintToStringParamName());

TEST_P(Items, AreCreatedReadReplacedTakenAndDeleted) {
  const Serving server = serve();
  const Reply created = create(server);
  EXPECT_EQ(created.status, 201);
  EXPECT_EQ(created.header("location"), "/items/1");
  EXPECT_EQ(created.body, R"({"id":1,"name":"bolt","stock":3})");
  EXPECT_EQ(server.get("/items/1").body, created.body);
  EXPECT_EQ(ask(server, "PUT", "/items/1", draft("nut", 1)).body, R"({"id":1,"name":"nut","stock":1})");
  EXPECT_EQ(ask(server, "POST", "/items/1/take").body, R"({"id":1,"name":"nut","stock":0})");
  EXPECT_EQ(ask(server, "POST", "/items/1/take").verdict(), "409 out_of_stock");
  EXPECT_EQ(ask(server, "DELETE", "/items/1").status, 204);

  for (const char* method : {"GET", "PUT", "DELETE"}) {
    EXPECT_EQ(ask(server, method, "/items/1", draft("nut", 1)).verdict(), "404 not_found") << method;
  }
  EXPECT_EQ(ask(server, "POST", "/items/9223372036854775807/take").verdict(), "404 not_found");
  EXPECT_EQ(create(server, "most", INT32_MAX).body, R"({"id":2,"name":"most","stock":2147483647})");
  EXPECT_THAT(server.get("/").body, HasSubstr("/items/1/take"));
}

TEST_P(Items, AreListedPageByPage) {
  const Serving server = serve();
  EXPECT_EQ(server.get("/items").body, R"({"items":[],"next":null})");
  database.run(R"(WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1101)
                  INSERT INTO items (name, stock) SELECT 'x', n FROM numbers; DELETE FROM items WHERE id = 2)");
  EXPECT_EQ(server.get("/items?limit=2").body,
            R"({"items":[{"id":1,"name":"x","stock":1},{"id":3,"name":"x","stock":3}],"next":3})");
  EXPECT_EQ(server.get("/items?limit=1000").json().at("next"), 1001);
  const json last = server.get("/items?after=1001").json();
  EXPECT_EQ(last.at("items").size(), 100);
  EXPECT_EQ(last.at("next"), nullptr);
  EXPECT_EQ(server.get("/items").json().at("items").size(), 100);
}

TEST_P(Items, KeepAnyNameUnchanged) {
  const Serving server = serve();
  for (const std::string& name :
       std::vector<std::string>{"", " ", "007", "1e3", "NULL", R"(O'Brien "\x41" $1 ? %s)",
                                "'); DROP TABLE items; --", "螺栓 болт مسمار", "🔩\U0010FFFF", "e\u0301 é",
                                "\uFEFFa\uFFFF", "a\r\n\tb\x01\x7f", std::string(4096, 'n')}) {
    const std::string target = create(server, name).header("location");
    EXPECT_EQ(server.get(target).json().at("name"), name);
    EXPECT_EQ(ask(server, "PUT", target, draft(name, 0)).json().at("name"), name);
  }
}

TEST_P(Items, BadInputIsNamedAndTakesNoPlace) {
  const Serving server = serve();
  const std::string holds = R"(spillway_downstream_hold_seconds_count{downstream="db"})";
  const std::optional<double> holds_at_start = server.metric(holds);
  const auto expect_named = [](const Reply& reply, const std::string& field) {
    EXPECT_EQ(reply.status, 400) << reply.body;
    EXPECT_EQ(reply.json().value("field", ""), field) << reply.body;
  };
  const auto expect_refused = [&](const std::string& body, const std::string& field) {
    expect_named(ask(server, "POST", "/items", body), field);
    expect_named(ask(server, "PUT", "/items/1", body), field);
  };
  for (const std::string stock :
       {"-1", "2147483648", "18446744073709551616", "1.5", "\"3\"", "null", "true", "[]"}) {
    expect_refused(R"({"name":"a","stock":)" + stock + "}", "stock");
  }
  for (const std::string name : {"5", "null", "{}", R"("a\u0000b")"}) {
    expect_refused(R"({"stock":1,"name":)" + name + "}", "name");
  }
  expect_refused(draft(std::string(4097, 'n'), 1), "name");
  expect_refused(R"({"name":"a"})", "stock");
  expect_refused(R"({"stock":1})", "name");
  for (const char* body :
       {"", "[]", "{", R"({"name":"\ud800","stock":1})", "{\"name\":\"\xff\",\"stock\":1}"}) {
    expect_refused(body, "");
  }
  for (const std::string id : {"x", "1.0", "9223372036854775808", "1%20OR%201=1"}) {
    expect_named(server.get("/items/" + id), "id");
  }
  for (const std::string limit : {"0", "1001", "ten"}) {
    expect_named(server.get("/items?limit=" + limit), "limit");
  }
  expect_named(server.get("/items?after=-1"), "after");
  EXPECT_EQ(server.metric(holds), holds_at_start);
}

TEST_P(Items, ShareTheirPlacesWithTheModel) {
  const Serving server = serve({"--db-connections", "1", "--db-timeout", "20ms"});
  Client model = server.begin("/db?ms=60000");
  ASSERT_TRUE(eventually([&] { return server.metric(places_in_use) == 1; }));
  EXPECT_EQ(server.get("/items").verdict(), "504 downstream_timeout");
  model.vanish();
  ASSERT_TRUE(frees_every_place(server));
  EXPECT_EQ(server.get("/items").status, 200);
}

TEST_P(Items, ABlockedWriteEndsAtItsDeadlineAndIsNotApplied) {
  const Serving server = serve();
  create(server);
  {
    const Console blocker = block_writes();
    EXPECT_EQ(ask(server, "POST", "/items/1/take", "", "X-Request-Timeout-Ms: 200\r\n").verdict(),
              "504 deadline");
    EXPECT_TRUE(frees_every_place(server));
    EXPECT_EQ(server.get("/items/1").status, 200);
  }
  EXPECT_EQ(ask(server, "POST", "/items/1/take").json().at("stock"), 2);
}

TEST_P(Items, A504MeansThatTheWriteWasNotApplied) {
  const Serving server = serve();
  create(server, "bolt", 1000);
  int applied = 0;
  for (int turn = 0; turn < 200; ++turn) {
    const std::string timeout = "X-Request-Timeout-Ms: " + std::to_string(1 + turn % 3) + "\r\n";
    const int status = ask(server, "POST", "/items/1/take", "", timeout).status;
    ASSERT_THAT(status, AnyOf(200, 503, 504));
    applied += status == 200 ? 1 : 0;
  }
  ASSERT_TRUE(eventually([&] { return server.pool("active") == 0; }));
  EXPECT_EQ(server.get("/items/1").json().at("stock"), 1000 - applied);
}

TEST_P(Items, AConnectionHeldTooLongIsReportedWithItsRoute) {
  const Serving server = serve({"--db-warn-after", "50ms"});
  create(server);
  const Console blocker = block_writes();
  Client client(server.port());
  client.send(request("POST", "/items/1/take"));
  EXPECT_TRUE(server.logs("/items/{id}/take has held a database connection for"));
  blocker("ROLLBACK");
  EXPECT_EQ(client.read_reply().status, 200);
}

}  // namespace
}  // namespace spillway::test
