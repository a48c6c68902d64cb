#include <sys/socket.h>

#include <thread>

#include "program/common.hpp"

namespace spillway::test {
namespace {

// Holds its worker for that long, whatever it is told.
std::string stubborn(int milliseconds) { return "/sleep?stubborn=true&ms=" + std::to_string(milliseconds); }

// The rule under test is itself about elapsed time, and a longer wait serves as well.
void outlast_the_half_close_window() { std::this_thread::sleep_for(150ms); }

TEST(Overload, AQueueTimeoutFiresWhileEveryWorkerIsStuckAndFreesItsPlace) {
  const Serving server({"--max", "1", "--queue", "1", "--queue-timeout", "50ms"});
  Client stuck = server.submit(endless);
  Client client(server.port());
  for (int round = 0; round < 2; ++round) {
    const auto sent = std::chrono::steady_clock::now();
    EXPECT_EQ(client.get("/hello").verdict(), "503 queue_timeout");
    EXPECT_GE(std::chrono::steady_clock::now() - sent, 50ms);
  }
  EXPECT_EQ(server.pool("tasks/expired"), 2);
  EXPECT_EQ(server.pool("tasks/completed"), 0);
  stuck.vanish();
}

TEST(Overload, TheDeadlineIsAnsweredWhileTheHandlerStillRunsAndItsResultIsDropped) {
  const Serving server({"--max", "2", "--request-timeout", "200ms"});
  Client client(server.port());
  EXPECT_EQ(client.get(stubborn(1500)).verdict(), "504 deadline");
  EXPECT_EQ(server.pool("active"), 1);
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/expired") == 1; }));
  EXPECT_EQ(client.get("/hello").body, "Hello, World!");
}

TEST(Overload, AClientMayShortenItsDeadlineButNotLengthenIt) {
  const Serving server({"--request-timeout", "0"});
  EXPECT_EQ(server.begin(endless, "X-Request-Timeout-Ms: 100\r\n").read_reply().verdict(), "504 deadline");
  EXPECT_EQ(server.begin(endless, "X-Request-Timeout-Ms: 0\r\n").read_reply().verdict(), "503 queue_timeout");
  EXPECT_EQ(server.begin(endless, "X-Request-Timeout-Ms: soon\r\n").read_reply().json().at("field"),
            "X-Request-Timeout-Ms");
  ASSERT_EQ(server.patch("/pools/default", R"({"request-timeout": "100ms"})").status, 200);
  EXPECT_EQ(server.begin(endless, "X-Request-Timeout-Ms: 90000\r\n").read_reply().verdict(), "504 deadline");
}

TEST(Overload, TheWaitForADownstreamPlaceEndsWithEitherTimeout) {
  const Serving server({"--db-connections", "1", "--db-timeout", "0"});
  Client holder = server.begin("/db?ms=60000");
  ASSERT_TRUE(
      eventually([&] { return server.metric(R"(spillway_downstream_in_use{downstream="db"})") == 1; }));
  EXPECT_EQ(server.begin("/db?ms=1", "X-Request-Timeout-Ms: 100\r\n").read_reply().verdict(), "504 deadline");
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/expired") == 1; }));

  ASSERT_EQ(server.patch("/downstreams/db", R"({"timeout": "20ms"})").status, 200);
  EXPECT_EQ(server.get("/db?ms=1").verdict(), "504 downstream_timeout");
  EXPECT_EQ(server.pool("tasks/failed"), 1);
  EXPECT_EQ(server.metric(R"(spillway_downstream_timeouts_total{downstream="db"})"), 1);
  holder.vanish();
}

TEST(Overload, DeadlinesAndDeparturesReachARequestOnTheCaller) {
  const Serving server({"--max", "1", "--queue", "0", "--policy", "caller-runs", "--io-threads", "1"});
  Client on_worker = server.submit(endless);
  EXPECT_EQ(server.begin(endless, "X-Request-Timeout-Ms: 50\r\n").read_reply().verdict(), "504 deadline");
  server.submit(endless).vanish();
  EXPECT_THAT(thread_of(server.get("/sleep?ms=0")), StartsWith("io-"));
  EXPECT_EQ(server.pool("tasks/cancelled"), 1);
  on_worker.vanish();
}

TEST(Leaving, AQueuedRequestNeverRunsAndARunningOneIsToldToStop) {
  const Serving server({"--max", "1"});
  Client running = server.submit(endless);
  Client queued = server.submit("/fail");
  outlast_the_half_close_window();
  queued.half_close();
  EXPECT_EQ(queued.read_reply().verdict(), "503 client_gone");
  EXPECT_TRUE(queued.is_closed_next());
  running.half_close();
  EXPECT_EQ(running.read_reply().verdict(), "504 stopped");
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/cancelled") == 2; }));
  EXPECT_EQ(server.metric(R"(spillway_pool_run_seconds_count{pool="default"})"), 1);
}

TEST(Leaving, ADepartureIsSeenEvenIfItCameBeforeTheConnectionWasAccepted) {
  const Serving server({"--max-connections", "1"});
  Client first = server.submit(endless);
  Client in_backlog = server.begin(endless);
  outlast_the_half_close_window();
  in_backlog.half_close();
  first.vanish();
  EXPECT_THAT(in_backlog.read_reply().verdict(), testing::AnyOf("503 client_gone", "504 stopped"));
}

TEST(Leaving, AClientThatHalfClosesAtOnceGetsItsReplies) {
  const Serving server;
  Client client(server.port());
  const std::string requests = request("GET", "/sleep?ms=200") + request("GET", "/hello");
  // MSG_MORE holds the bytes back for the FIN, so that the two arrive together however the test is scheduled.
  ASSERT_EQ(send(client.descriptor(), requests.data(), requests.size(), MSG_MORE), requests.size());
  client.half_close();
  EXPECT_GE(client.read_reply().json().at("ran_ms"), 200);
  EXPECT_EQ(client.read_reply().body, "Hello, World!");
  EXPECT_TRUE(client.is_closed_next());
}

// Loses three requests after a long wait, and then says which of two waiting ones got the worker.
std::string served_first_after_a_loss(const std::string& order) {
  const Serving server({"--max", "1", "--order", order, "--queue-timeout", "0"});
  Client blocker = server.submit(endless);
  std::vector<Client> lost;
  while (lost.size() < 3) lost.push_back(server.submit(endless));
  std::array waiting{server.submit(endless), server.submit(endless)};
  std::this_thread::sleep_for(2s);  // the order then turns for at least half of this
  vanish_all(lost);
  EXPECT_TRUE(eventually([&] { return server.pool("queued") == 2; }));
  blocker.vanish();
  EXPECT_TRUE(eventually([&] { return server.pool("queued") == 1; }));
  waiting[0].half_close();
  const std::string verdict = waiting[0].read_reply().verdict();
  waiting[1].vanish();
  return verdict == "504 stopped" ? "oldest" : "newest";
}

TEST(Order, AdaptiveServesTheNewestOnceRequestsAreLost) {
  EXPECT_EQ(served_first_after_a_loss("adaptive"), "newest");
}
TEST(Order, FifoNeverTurns) { EXPECT_EQ(served_first_after_a_loss("fifo"), "oldest"); }

TEST(Order, OneLossIsNoOverload) {
  const Serving server({"--max", "1", "--queue-timeout", "0"});
  Client running = server.submit(endless);
  Client lost = server.submit(endless);
  std::vector<Client> waiting;
  while (waiting.size() < 4) waiting.push_back(server.submit(endless));
  std::this_thread::sleep_for(1s);  // a turn would last half of this
  lost.vanish();
  ASSERT_TRUE(eventually([&] { return server.pool("queued") == 4; }));
  running.vanish();
  ASSERT_TRUE(eventually([&] { return server.pool("queued") == 3; }));
  waiting[0].half_close();
  EXPECT_EQ(waiting[0].read_reply().verdict(), "504 stopped");
  vanish_all(waiting);
}

TEST(Order, RejectionsAloneDoNotTurnIt) {
  const Serving server({"--max", "1", "--queue", "1"});
  std::vector<Client> clients;
  while (clients.size() < 2) clients.push_back(server.submit(endless));
  for (int count = 0; count < 20; ++count) ASSERT_EQ(server.get("/hello").status, 503);
  EXPECT_EQ(server.metric(R"(spillway_pool_newest_first{pool="default"})"), 0);
  vanish_all(clients);
}

TEST(NamedPools, OneThatIsFullLeavesTheOthersAlone) {
  const TemporaryFolder folder;
  const Serving server(
      {"--config", folder.write("pools.toml", "[pools.slow]\nmax = 1\nqueue = 0\nroutes = ['/db']\n")});
  Client holder = server.begin("/db?ms=60000");
  ASSERT_TRUE(eventually([&] { return server.pool("active", "slow") == 1; }));
  EXPECT_EQ(server.get("/db?ms=0").verdict(), "503 rejected");
  EXPECT_EQ(thread_of(server.get("/sleep?ms=0")), "default-1");
  holder.vanish();
  ASSERT_TRUE(eventually([&] { return server.pool("active", "slow") == 0; }));
  EXPECT_EQ(thread_of(server.get("/db?ms=0")), "slow-1");
}

TEST(Stuck, ATaskIsCountedWhileItRunsAndLoggedOnceWithItsRoute) {
  Serving server({"--stuck-after", "20ms"});
  const std::string gauge = R"(spillway_pool_stuck_workers{pool="default"})";
  Client client = server.submit(endless);
  EXPECT_TRUE(server.logs("GET /sleep is stuck"));
  EXPECT_EQ(server.metric(gauge), 1);
  client.vanish();
  EXPECT_TRUE(eventually([&] { return server.metric(gauge) == 0; }));
  EXPECT_EQ(server.stop(SIGTERM), 0);
  const std::string log = server.process().errors();
  EXPECT_EQ(log.find("is stuck"), log.rfind("is stuck"));
}

TEST(Logging, AFloodOfFailuresIsThinnedOut) {
  Serving server;
  Client client(server.port());
  for (int count = 0; count < 2000; ++count) ASSERT_EQ(client.get("/fail").status, 500);
  EXPECT_TRUE(eventually([&] {
    return client.get("/fail").status == 500 &&
           server.process().errors().find("were left out") != std::string::npos;
  }));
  EXPECT_LT(std::ranges::count(server.process().errors(), '\n'), 200);
}

}  // namespace
}  // namespace spillway::test
