#include <fstream>
#include <future>

#include "items/fixtures.hpp"

namespace spillway::test {
namespace {

// Empty for a URL.
std::string bytes_at(const std::string& address) {
  std::ostringstream bytes;
  bytes << std::ifstream(address, std::ios::binary).rdbuf();
  return bytes.str();
}

void expect_refused_untouched(const std::string& address, const std::string& cause) {
  const std::string before = bytes_at(address);
  EXPECT_THAT(refusal_of(address, 1), HasSubstr(cause));
  EXPECT_TRUE(bytes_at(address) == before);
}

TEST_P(Items, ANewerSchemaIsRefusedUntouched) {
  create(serve());
  database.run("UPDATE spillway_schema SET version = 2");
  expect_refused_untouched(database.address(), "version '2'");
  EXPECT_EQ(database.run("SELECT version FROM spillway_schema"), "2");
}

TEST_P(Items, AnotherProgramsTableIsRefusedUntouched) {
  database.run("CREATE TABLE items (colour text)");
  expect_refused_untouched(database.address(), "not Spillway's");
  EXPECT_THROW(database.run("SELECT * FROM spillway_schema"), std::runtime_error);
}

TEST_P(Items, ReplicasThatStartTogetherMakeTheSchemaOnce) {
  std::array<std::future<int>, 6> replicas;
  for (auto& replica : replicas) {
    replica = std::async(std::launch::async, [this] { return create(serve()).status; });
  }
  for (auto& replica : replicas) EXPECT_EQ(replica.get(), 201);
  EXPECT_EQ(database.run("SELECT count(*) FROM spillway_schema"), "1");
  EXPECT_EQ(database.run("SELECT count(*) FROM items"), "6");
}

// As the first release made it.
TEST_P(Items, ADatabaseWithNoTableOfKeysOpensWholeAndKeepsItsVersion) {
  database.run(
      is_postgres()
          ? "CREATE TABLE items (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL,"
            " stock integer NOT NULL CHECK (stock >= 0))"
          : "CREATE TABLE items (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,"
            " stock INTEGER NOT NULL CHECK (stock BETWEEN 0 AND 2147483647)) STRICT");
  database.run(
      "CREATE TABLE spillway_schema (version integer NOT NULL); INSERT INTO spillway_schema VALUES (1);"
      "INSERT INTO items (name, stock) VALUES ('bolt', 3)");
  const Serving server = serve();
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(ask(server, "POST", "/items/1/take", "", key_header("a")).body,
              R"({"id":1,"name":"bolt","stock":2})");
  }
  EXPECT_EQ(database.run("SELECT max(version) FROM spillway_schema"), "1");
}

TEST_F(Sqlite, TheFileIsMadeOnFirstUseAndOutlivesTheServer) {
  {
    const Serving server = serve();
    EXPECT_FALSE(std::filesystem::exists(database.address()));
    create(server);
  }
  EXPECT_EQ(database.run("PRAGMA journal_mode"), "wal");
  EXPECT_EQ(serve().get("/items/1").json().at("name"), "bolt");
  EXPECT_EQ(create(Serving()).status, 201);  // with no setting at all
}

TEST_F(Sqlite, WhatIsNoDatabaseIsRefusedUntouched) {
  const TemporaryFolder folder;
  expect_refused_untouched(folder.write("notes.txt", "bolts: 3\nnuts: 5\n"), "not a database");
  expect_refused_untouched(folder.write("one-byte.txt", "\n"), "not a database");
  EXPECT_THAT(refusal_of(folder.path(), 1), HasSubstr(folder.path()));
  EXPECT_THAT(refusal_of(folder.path() / "missing/items.db", 1), HasSubstr("folder does not exist"));
}

TEST_F(Postgres, AnEncodingThatLacksSomeScriptsIsRefused) {
  database.run("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
  EXPECT_THAT(refusal_of(database.address() + "&dbname=latin", 1), HasSubstr("LATIN1"));
}

}  // namespace
}  // namespace spillway::test
