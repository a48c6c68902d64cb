#include "program/common.hpp"

namespace spillway::test {
namespace {

TEST(Admin, PromtoolFindsNothingWrongWithTheMetrics) {
  const Serving server({"--queue", "unbounded"});
  for (const char* target : {"/hello", "/fail", "/missing", "/db?ms=1"}) {
    EXPECT_GT(server.get(target).status, 0);
  }
  Process promtool({"promtool", "check", "metrics"}, {.input = server.admin("/metrics").body});
  EXPECT_EQ(promtool.wait(), 0);
  EXPECT_EQ(promtool.output() + promtool.errors(), "");
}

TEST(Admin, PoolAndDownstreamSeriesExistFromTheStart) {
  const Serving server({"--queue", "unbounded"});
  for (const std::string name :
       {"workers", "active_workers", "peak_workers", "stuck_workers", "queue_size", "queue_peak",
        "submitted_total", "queue_wait_seconds_count", "run_seconds_count"}) {
    EXPECT_EQ(server.metric("spillway_pool_" + name + R"({pool="default"})"), 0) << name;
  }
  for (const std::string name : {"core_workers", "max_workers", "concurrency_limit"}) {
    EXPECT_EQ(server.metric("spillway_pool_" + name + R"({pool="default"})"), 64) << name;
  }
  for (const std::string name :
       {"in_use", "waiters", "timeouts_total", "wait_seconds_count", "hold_seconds_count"}) {
    EXPECT_EQ(server.metric("spillway_downstream_" + name + R"({downstream="db"})"), 0) << name;
  }
  EXPECT_THAT(server.admin("/metrics").body,
              HasSubstr(R"(spillway_pool_queue_capacity{pool="default"} +Inf)"));
  EXPECT_EQ(server.admin("/pools").json().at("default").at("queue"), "unbounded");
  EXPECT_GT(server.metric("process_resident_memory_bytes"), 1e6);
}

TEST(Admin, RequestsAreCountedByRouteAndReply) {
  const Serving server({"--io-threads", "2"});
  Client one(server.port());
  Client another(server.port());
  for (const char* target : {"/sleep?ms=1", "/sleep?ms=x", "/nowhere"}) {
    EXPECT_EQ(one.get(target).status, another.get(target).status);
  }
  const std::string total = "spillway_http_requests_total";
  EXPECT_EQ(server.metric(total + R"({route="/sleep",method="GET",code="200",reason=""})"), 2);
  EXPECT_EQ(server.metric(total + R"({route="/sleep",method="GET",code="400",reason="bad_parameter"})"), 2);
  EXPECT_EQ(server.metric(total + R"({route="unmatched",method="GET",code="404",reason="not_found"})"), 2);
  EXPECT_EQ(server.metric(R"(spillway_http_request_duration_seconds_count{route="/sleep"})"), 4);
  EXPECT_GE(server.metric(R"(spillway_http_request_duration_seconds_sum{route="/sleep"})"), 0.002);
}

TEST(Admin, OverloadFailsNeitherProbeInAnyOfTheirForms) {
  const Serving server({"--max", "1", "--queue", "0"});
  Client busy = server.submit(endless);
  ASSERT_EQ(server.get("/hello").status, 503);
  for (const std::string probe : {"/healthz", "/readyz"}) {
    for (const std::string method : {"GET", "HEAD", "OPTIONS"}) {
      Client client(server.admin_port());
      client.send(std::string(method).append(" ").append(probe).append(" HTTP/1.0\r\n\r\n"));
      EXPECT_EQ(client.read_head().status, 200) << method << ' ' << probe;
    }
  }
  busy.vanish();
}

TEST(Admin, EveryTaskHasOneOutcome) {
  const Serving server({"--max", "1", "--queue", "1"});
  EXPECT_EQ(server.get("/hello").status, 200);
  EXPECT_EQ(server.get("/fail").status, 500);
  Client running = server.submit(endless);
  EXPECT_EQ(server.begin("/hello", "X-Request-Timeout-Ms: 1\r\n").read_reply().status, 503);
  Client queued = server.submit("/hello");
  EXPECT_EQ(server.get("/hello").status, 503);
  queued.vanish();
  ASSERT_TRUE(eventually([&] { return server.pool("queued") == 0; }));
  running.vanish();
  ASSERT_TRUE(eventually([&] { return server.pool("active") == 0; }));

  const nlohmann::json pool = server.admin("/pools").json().at("default");
  EXPECT_EQ(pool.at("tasks"),
            nlohmann::json::parse(R"({"completed": 1, "failed": 1, "caller_ran": 0, "rejected": 1,
                                                        "discarded": 0, "expired": 1, "cancelled": 2})"));
  EXPECT_EQ(pool.at("submitted"), 6);
}

}  // namespace
}  // namespace spillway::test
