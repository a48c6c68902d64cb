#include <future>

#include "items/fixtures.hpp"

namespace spillway::test {
namespace {

Reply create_with(const Serving& server, const std::string& key, const std::string& body = draft("bolt", 3)) {
  return ask(server, "POST", "/items", body, key_header(key));
}

Reply take_with(const Serving& server, const std::string& key, const std::string& id = "1") {
  return ask(server, "POST", "/items/" + id + "/take", "", key_header(key));
}

TEST_P(Items, ARepeatedKeyGetsTheFirstReplyOnAnyReplicaAndAfterACrash) {
  Serving first = serve();
  const Serving second = serve();
  const Reply created = create_with(first, "a");
  const Reply taken = take_with(first, "b");
  EXPECT_EQ(created.header("idempotent-replayed"), "");
  first.stop(SIGKILL);
  take_with(second, "c");

  const Reply again = create_with(second, "\"a\"", R"({ "stock": 3.0, "name": "b\u006flt" })");
  EXPECT_EQ(std::tie(again.status, again.body), std::tie(created.status, created.body));
  EXPECT_EQ(again.header("location"), "/items/1");
  EXPECT_EQ(again.header("idempotent-replayed"), "true");
  EXPECT_EQ(take_with(second, "b").body, taken.body);
  EXPECT_EQ(second.get("/items").body, R"({"items":[{"id":1,"name":"bolt","stock":1}],"next":null})");
}

TEST_P(Items, ARefusalByTheStockIsAReplyLikeAnyOther) {
  const Serving server = serve();
  EXPECT_EQ(take_with(server, "early").verdict(), "404 not_found");
  create(server, "bolt", 0);
  EXPECT_EQ(take_with(server, "empty").verdict(), "409 out_of_stock");
  ask(server, "PUT", "/items/1", draft("bolt", 5));
  EXPECT_EQ(take_with(server, "early").verdict(), "404 not_found");
  EXPECT_EQ(take_with(server, "empty").verdict(), "409 out_of_stock");
}

TEST_P(Items, AKeyThatCameWithAnotherRequestIsRefused) {
  const Serving server = serve();
  create_with(server, "a");
  take_with(server, "b");
  for (const Reply& reply :
       {create_with(server, "a", draft("nut", 3)), create_with(server, "a", draft("bolt", 4)),
        take_with(server, "a"), take_with(server, "b", "2"), create_with(server, "b")}) {
    EXPECT_EQ(reply.verdict(), "422 idempotency_mismatch");
  }
  EXPECT_EQ(server.get("/items").body, R"({"items":[{"id":1,"name":"bolt","stock":2}],"next":null})");
}

TEST_P(Items, AMalformedKeyIsRefusedAndARequestThatFailedUsesUpNone) {
  const Serving server = serve();
  for (const std::string& key :
       std::vector<std::string>{"", "\"\"", "\xFF", std::string(256, 'k'), "a\r\nIdempotency-Key: b"}) {
    EXPECT_EQ(create_with(server, key).json().value("field", ""), "Idempotency-Key") << key;
  }
  const std::string key = "'); DROP TABLE items; --";
  EXPECT_EQ(create_with(server, key, "{}").status, 400);
  create(server);
  {
    const Console blocker = block_writes();
    EXPECT_EQ(
        ask(server, "POST", "/items/1/take", "", key_header(key) + "X-Request-Timeout-Ms: 200\r\n").status,
        504);
    EXPECT_TRUE(eventually([&] { return server.pool("active") == 0; }));
  }
  EXPECT_EQ(create_with(server, key).json().at("id"), 2);
}

TEST_P(Items, RepeatsWhileTheFirstStillRunsWaitForItsReply) {
  const std::array replicas{serve(), serve()};
  create(replicas[0]);
  const Console blocker = block_writes();
  std::array<std::future<Reply>, 6> replies;
  for (std::size_t index = 0; index < replies.size(); ++index) {
    replies[index] =
        std::async(std::launch::async, [&, index] { return take_with(replicas[index % 2], "a"); });
  }
  EXPECT_TRUE(
      eventually([&] { return replicas[0].pool("active") + replicas[1].pool("active") == replies.size(); }));
  blocker("ROLLBACK");
  for (auto& reply : replies) EXPECT_EQ(reply.get().body, R"({"id":1,"name":"bolt","stock":2})");
  EXPECT_EQ(database.run("SELECT stock FROM items"), "2");
}

TEST_P(Items, KeysAreRemovedAfterADayAndNoSooner) {
  create_with(serve(), "young");
  const auto ago = [](const std::string& time) {
    return is_postgres() ? "now() - interval '" + time + "'" : "datetime('now', '-" + time + "')";
  };
  database.run("UPDATE spillway_keys SET created = " + ago("24 hours") +
               "; WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2500)"
               " INSERT INTO spillway_keys (name, request, created) SELECT 'old' || n, '', " +
               ago("25 hours") + " FROM numbers");
  const Serving server = serve();
  const Console console = database.console();
  EXPECT_TRUE(eventually([&] { return console("SELECT count(*) FROM spillway_keys") == "1"; }));
  EXPECT_EQ(create_with(server, "young").header("idempotent-replayed"), "true");
}

}  // namespace
}  // namespace spillway::test
