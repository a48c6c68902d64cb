#include <sys/resource.h>

#include "items/fixtures.hpp"

namespace spillway::test {
namespace {

Crowd::Turn take_while_any_is_left() {
  return [is_done = false](Client& client) mutable -> std::optional<Reply> {
    if (is_done) return std::nullopt;
    Reply reply = client.ask(request("POST", "/items/1/take"));
    is_done = reply.status != 200;
    return reply;
  };
}

// Two replicas, so that it is the database that keeps the count. A slow machine must not look like a fault.
TEST_P(Items, SixtyFourClientsTakeExactlyTheStock) {
  const Serving first = serve({"--db-timeout", "0", "--db-connections", "10"});
  const Serving second = serve({"--db-timeout", "0", "--db-connections", "10"});
  create(first, "bolt", 1000);
  Crowd at_first(first.port(), 32, take_while_any_is_left());
  Crowd::Verdicts verdicts = Crowd(second.port(), 32, take_while_any_is_left()).wait();
  for (const auto& [verdict, count] : at_first.wait()) verdicts[verdict] += count;
  EXPECT_THAT(verdicts, ElementsAre(Pair("200", 1000), Pair("409 out_of_stock", 64)));
  EXPECT_EQ(database.run("SELECT stock FROM items"), "0");
}

TEST_P(Items, EveryAcknowledgedWriteSurvivesTwentyKills) {
  Writes writes;
  int acknowledged = 0;
  for (int round = 0; round < 20; ++round) {
    Serving server = serve({"--db-connections", "2", "--db-timeout", "0"});
    Crowd crowd(server.port(), 4, writes.turn());
    ASSERT_TRUE(crowd.sees(10 + round, "201"));
    server.stop(SIGKILL);
    const Crowd::Verdicts verdicts = crowd.wait();
    ASSERT_THAT(verdicts, ElementsAre(Key("201"), Pair("no reply", 4)));
    acknowledged += verdicts.at("201");
  }
  EXPECT_EQ(writes.stored(database, "201"), acknowledged);
  EXPECT_TRUE(Writes::has_none_twice(database));
  EXPECT_TRUE(is_postgres() || database.run("PRAGMA integrity_check") == "ok");
}

// A limit on the size of files stands for the disk, since mounting a small one takes privileges.
TEST_F(Sqlite, AFullDiskIsAnErrorAndTheDataStaysWhole) {
  Serving server = serve();
  const auto limit_files_to = [&server](rlim_t bytes) {
    const rlimit limit{.rlim_cur = bytes, .rlim_max = RLIM_INFINITY};
    ASSERT_EQ(prlimit(server.process().id(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  limit_files_to(200'000);
  int stored = 0;
  const std::string name(4000, 'n');
  while (stored < 100 && create(server, name).status == 201) ++stored;
  EXPECT_GT(stored, 0);
  EXPECT_EQ(create(server, name).verdict(), "507 storage_full");
  EXPECT_EQ(server.get("/items").json().at("items").size(), stored);

  limit_files_to(RLIM_INFINITY);
  EXPECT_EQ(create(server).json().at("id"), stored + 1);
  EXPECT_EQ(database.run("PRAGMA integrity_check"), "ok");
}

TEST_F(Postgres, AFullDiskIsTheSameError) {
  const Serving server = serve();
  on_commit("RAISE disk_full");
  EXPECT_EQ(create(server).verdict(), "507 storage_full");
  EXPECT_EQ(server.get("/items").json().at("items").size(), 0);
}

// Connections retire all the time here, since a replacement is where one too many would show.
TEST_F(Postgres, NeverSeesMoreConnectionsThanPlacesFromTwoHundredWorkers) {
  const Serving server =
      serve({"--max", "200", "--db-connections", "5", "--db-timeout", "0", "--db-max-age", "100ms"});
  create(server);
  Crowd crowd(server.port(), 200, [](Client& client) { return client.get("/items/1"); });
  const Console console = database.console();
  int most = 0;
  int looks = 0;
  const std::string count = "SELECT count(*)" + from_activity();
  EXPECT_TRUE(eventually([&] {
    most = std::max(most, std::stoi(console(count)));
    return ++looks >= 200 && most >= 5 && server.pool("workers") == 200;
  }));
  EXPECT_EQ(most, 5);
  EXPECT_THAT(crowd.stop(), ElementsAre(Key("200")));
}

}  // namespace
}  // namespace spillway::test
