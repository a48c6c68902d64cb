#include "items/fixtures.hpp"

namespace spillway::test {
namespace {

TEST_F(Postgres, ASlowCommitOutlastsItsDeadlineAndIsReportedAsItEnds) {
  const Serving server = serve();
  create(server);
  on_commit("PERFORM pg_sleep(0.3)");
  Reply reply;
  ASSERT_TRUE(eventually([&] {
    reply = ask(server, "POST", "/items/1/take", "", "X-Request-Timeout-Ms: 100\r\n");
    return reply.status != 503 && reply.status != 504;
  }));
  EXPECT_EQ(reply.json().at("stock"), 2);
  EXPECT_EQ(database.run("SELECT stock FROM items"), "2");
}

TEST_F(Postgres, ItsOwnTimeoutsAreA504) {
  create(serve());
  const Console blocker = database.console();
  blocker("BEGIN; UPDATE items SET stock = stock");
  for (const std::string setting : {"statement_timeout", "lock_timeout"}) {
    std::string url = database.address();
    url.insert(url.find("-csearch_path"), "-c" + setting + "%3D300%20");
    EXPECT_EQ(ask(Serving({"--db", url}), "POST", "/items/1/take").verdict(), "504 downstream_timeout")
        << setting;
  }
}

TEST_F(Postgres, EachKindOfErrorSaysWhetherTheWriteWasApplied) {
  const Serving server = serve();
  on_commit("RAISE 'refused' USING ERRCODE = NEW.name");
  const std::string unavailable = "502 downstream_unavailable";
  const std::vector<std::pair<std::string, std::string>> verdicts{
      {"40001", unavailable},          {"40P01", unavailable},           {"53200", unavailable},
      {"55006", unavailable},          {"25006", unavailable},           {"58030", unavailable},
      {"XX001", unavailable},          {"53100", "507 storage_full"},    {"23505", "500 handler_failed"},
      {"42501", "500 handler_failed"}, {"40003", "502 outcome_unknown"}, {"08006", "502 outcome_unknown"}};
  for (const auto& [code, verdict] : verdicts) EXPECT_EQ(create(server, code).verdict(), verdict) << code;
  EXPECT_EQ(database.run("SELECT count(*) FROM items"), "0");
}

TEST_F(Postgres, ASessionMustBeWritableUnlessTheUrlSaysOtherwise) {
  create(serve());
  std::string url = database.address();
  url.insert(url.find("-csearch_path"), "-cdefault_transaction_read_only%3Don%20");
  EXPECT_THAT(refusal_of(url, 1), HasSubstr("read-only"));
  const Serving reader({"--db", url + "&target_session_attrs=any"});
  EXPECT_EQ(reader.get("/items/1").status, 200);
  EXPECT_EQ(create(reader).verdict(), "502 downstream_unavailable");
}

}  // namespace
}  // namespace spillway::test
