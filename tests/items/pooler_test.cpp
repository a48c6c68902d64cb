#include "items/fixtures.hpp"

namespace spillway::test {
namespace {

// With one connection to the server, which every client gets in turn.
class PgBouncer : public testing::Test, protected WithDatabase {
 protected:
  PgBouncer() : WithDatabase(Store::pgbouncer, 1) {}
};

TEST_F(PgBouncer, NoSettingOrStatementIsLeftForOtherPrograms) {
  const Console other = database.console_at_address();
  const std::string process = other("SELECT pg_backend_pid()");
  const Serving server = serve();
  ASSERT_EQ(create(server).status, 201);
  ASSERT_EQ(server.get("/items").status, 200);
  ASSERT_EQ(other("SELECT pg_backend_pid()"), process);
  EXPECT_EQ(other("SELECT count(*) FROM pg_prepared_statements"), "0");
  EXPECT_EQ(other("SELECT string_agg(name, ' ') FROM pg_settings WHERE source = 'session' AND name <> "
                  "'application_name'"),
            "");
}

TEST_F(PgBouncer, SessionsThatUseStatementsInAnotherOrderEachRunTheirOwn) {
  const Serving first = serve();
  const Serving second = serve();
  create(first, "bolt");
  create(first, "nut");
  EXPECT_EQ(ask(second, "DELETE", "/items/1").status, 204);
  EXPECT_EQ(first.get("/items/2").json().at("name"), "nut");
  EXPECT_EQ(second.get("/items/2").json().at("name"), "nut");
}

}  // namespace
}  // namespace spillway::test
