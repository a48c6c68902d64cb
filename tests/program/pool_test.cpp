#include <set>
#include <thread>

#include "program/common.hpp"

namespace spillway::test {
namespace {

// Two workers, two queued and two more workers. clients[n - 1] sent request n, and holds on to what it got.
struct FullPool {
  explicit FullPool(const std::string& policy)
      : server({"--core", "2", "--max", "4", "--queue", "2", "--policy", policy}) {
    const std::vector<std::pair<std::uint64_t, std::uint64_t>> active_and_queued{{1, 0}, {2, 0}, {2, 1},
                                                                                 {2, 2}, {3, 2}, {4, 2}};
    for (const auto& expected : active_and_queued) {
      const bool will_queue = clients.size() == 2 || clients.size() == 3;
      clients.push_back(server.submit(will_queue ? "/sleep?ms=0" : endless));
      EXPECT_EQ(std::pair(server.pool("active"), server.pool("queued")), expected)
          << "request " << clients.size();
      EXPECT_EQ(server.pool("workers"), expected.first);
    }
  }
  ~FullPool() { vanish_all(clients); }
  FullPool(const FullPool&) = delete;
  FullPool& operator=(const FullPool&) = delete;

  [[nodiscard]] std::optional<double> rejections(const std::string& policy) const {
    return server.metric(R"(spillway_pool_rejections_total{pool="default",policy=")" + policy + "\"}");
  }

  Serving server;
  std::vector<Client> clients;
};

TEST(SevenRequests, AbortRejectsTheSeventhAndKeepsItsConnection) {
  FullPool full("abort");
  Client seventh(full.server.port());
  const Reply refusal = seventh.get(endless);
  EXPECT_EQ(refusal.verdict(), "503 rejected");
  EXPECT_THAT(refusal.header("retry-after"), testing::AnyOf("1", "2", "3", "4"));
  EXPECT_EQ(full.server.metric(R"(spillway_pool_active_workers{pool="default"})"), 4);
  EXPECT_EQ(full.server.metric(R"(spillway_pool_queue_size{pool="default"})"), 2);
  EXPECT_EQ(full.rejections("abort"), 1);

  // The fifth overtook the third and fourth: they run on the worker that it started.
  EXPECT_FALSE(full.clients[2].has_news());
  full.clients[4].vanish();
  EXPECT_EQ(thread_of(full.clients[2].read_reply()), "default-3");
  EXPECT_EQ(thread_of(full.clients[3].read_reply()), "default-3");
  EXPECT_EQ(seventh.get("/hello").status, 200);
}

TEST(SevenRequests, CallerRunsRunsTheSeventhOnTheIoThread) {
  const FullPool full("caller-runs");
  EXPECT_THAT(thread_of(full.server.get("/sleep?ms=1")), StartsWith("io-"));
  EXPECT_EQ(full.rejections("caller-runs"), 1);
  EXPECT_EQ(full.server.pool("tasks/caller_ran"), 1);
}

TEST(SevenRequests, DiscardDropsTheSeventh) {
  const FullPool full("discard");
  EXPECT_EQ(full.server.get(endless).verdict(), "503 discarded");
  EXPECT_EQ(full.rejections("discard"), 1);
}

TEST(SevenRequests, DiscardOldestDropsTheThird) {
  FullPool full("discard-oldest");
  Client seventh = full.server.submit("/hello");
  EXPECT_EQ(full.clients[2].read_reply().verdict(), "503 discarded");
  EXPECT_EQ(full.rejections("discard-oldest"), 1);
  full.clients[0].vanish();
  EXPECT_EQ(full.clients[3].read_reply().status, 200);
  EXPECT_EQ(seventh.read_reply().status, 200);
}

TEST(Pool, TwentyPlacesBoundTwoHundredWorkers) {
  const Serving server({"--max", "200", "--db-connections", "20", "--db-timeout", "0"});
  std::vector<Client> clients;
  while (clients.size() < 200) clients.push_back(server.begin("/db?ms=60000"));
  EXPECT_TRUE(
      eventually([&] { return server.metric(R"(spillway_downstream_waiters{downstream="db"})") == 180; }));
  EXPECT_EQ(server.metric(R"(spillway_downstream_in_use{downstream="db"})"), 20);
  EXPECT_EQ(server.pool("active"), 200);
  vanish_all(clients);

  clients.clear();
  while (clients.size() < 200) clients.emplace_back(server.port());
  for (int round = 0; round < 5; ++round) {
    for (Client& client : clients) client.send(request("GET", "/db?ms=5"));
    for (Client& client : clients) ASSERT_EQ(client.read_reply().status, 200);
  }
  EXPECT_EQ(server.admin("/downstreams").json().at("db").at("peak_in_use"), 20);
}

TEST(Pool, APoolOfOneNeverRejectsAClientThatWaitsForEachReply) {
  const Serving server({"--max", "1", "--queue", "0"});
  Client client(server.port());
  for (int number = 0; number < 20'000; ++number) ASSERT_EQ(client.get("/hello").status, 200) << number;
}

// A request that had to wait for another's sleep to end would name the same worker.
TEST(Pool, NoRequestIsLeftBehindASleepingWorker) {
  const Serving server({"--max", "64"});
  std::vector<Client> clients;
  while (clients.size() < 64) clients.emplace_back(server.port());
  std::vector<double> longest_waits;
  for (int round = 0; round < 9; ++round) {
    for (Client& client : clients) client.send(request("GET", "/sleep?ms=200"));
    std::set<std::string> workers;
    double longest_wait = 0;
    for (Client& client : clients) {
      const nlohmann::json report = client.read_reply().json();
      workers.insert(report.at("thread").get<std::string>());
      longest_wait = std::max(longest_wait, report.at("queued_ms").get<double>());
    }
    EXPECT_EQ(workers.size(), 64) << "round " << round;
    longest_waits.push_back(longest_wait);
  }
  std::ranges::sort(longest_waits);
  EXPECT_LT(longest_waits[longest_waits.size() / 2], 100);
}

TEST(Pool, RepliesAndMetricsGoOutWhileTheCallerRuns) {
  const Serving server({"--max", "1", "--queue", "0", "--policy", "caller-runs", "--io-threads", "1"});
  Client on_worker(server.port());
  Client on_caller(server.port());
  // Sent back to back, so that the first still runs when the second arrives. If it did not, try again.
  for (;;) {
    on_worker.send(request("GET", "/sleep?ms=100"));
    on_caller.send(request("GET", "/sleep?ms=3000"));
    const bool first_had_the_worker = thread_of(on_worker.read_reply()) == "default-1";
    if (first_had_the_worker && server.pool("rejections") > 0) break;
    on_caller.read_reply();
  }
  EXPECT_EQ(server.metric(R"(spillway_pool_tasks_total{pool="default",outcome="completed"})"),
            server.pool("submitted") - 1);
  EXPECT_FALSE(on_caller.has_news());

  // That is the back-pressure: the worker is idle, and yet nothing starts until the caller is back.
  EXPECT_EQ(server.get("/hello").status, 200);
  EXPECT_TRUE(on_caller.has_news());
  EXPECT_THAT(thread_of(on_caller.read_reply()), StartsWith("io-"));
}

TEST(Pool, IdleConnectionsHoldNoWorker) {
  const Serving server({"--max", "2"});
  std::vector<Client> idle;
  while (idle.size() < 500) ASSERT_EQ(idle.emplace_back(server.port()).get("/hello").status, 200);
  EXPECT_EQ(server.metric("spillway_http_connections"), 500);
  EXPECT_EQ(server.pool("active"), 0);
  EXPECT_EQ(server.get("/hello").status, 200);
  EXPECT_EQ(server.pool("peak_queued"), 0);
}

TEST(Pool, ThreadPerRequestStartsAThreadForEachAndKeepsNone) {
  const Serving server({"--mode", "thread-per-request", "--max", "2", "--queue", "0"});
  EXPECT_EQ(thread_of(server.get("/sleep?ms=0")), "default-1");
  EXPECT_EQ(thread_of(server.get("/sleep?ms=0")), "default-2");
  std::vector<Client> clients;
  while (clients.size() < 100) clients.push_back(server.begin(endless));
  EXPECT_TRUE(eventually([&] { return server.pool("active") == 100; }));
  vanish_all(clients);
  EXPECT_TRUE(eventually([&] { return server.pool("workers") == 0; }));
}

TEST(Pool, WorkersStartLazilyOrAtOnceAndCanShrinkToNone) {
  EXPECT_EQ(Serving({"--max", "3"}).pool("workers"), 0);
  EXPECT_EQ(Serving({"--max", "3", "--prestart"}).pool("workers"), 3);
  const Serving server({"--max", "3", "--prestart", "--core-timeout", "--worker-keep-alive", "10ms"});
  EXPECT_TRUE(eventually([&] { return server.pool("workers") == 0; }));
  EXPECT_EQ(server.get("/hello").status, 200);
}

TEST(Pool, TheStartLogWarnsOfTheTwoSurprises) {
  EXPECT_TRUE(Serving({"--core", "2", "--max", "4", "--queue", "unbounded"}).logs("max has no effect"));
  EXPECT_TRUE(Serving({"--core", "2", "--max", "4"}).logs("start only when the queue is full"));
  Serving unsurprising;
  unsurprising.stop(SIGTERM);
  EXPECT_THAT(unsurprising.process().errors(), Not(HasSubstr("warning")));
}

TEST(Pool, SeveralIoThreadsShareTheConnections) {
  const Serving server({"--io-threads", "3", "--max", "1", "--queue", "0", "--policy", "caller-runs"});
  std::vector<Client> clients;
  clients.push_back(server.submit(endless));
  std::set<std::string> threads;
  while (clients.size() < 12) {
    threads.insert(thread_of(clients.emplace_back(server.port()).get("/sleep?ms=0")));
  }
  EXPECT_EQ(threads, (std::set<std::string>{"io-1", "io-2", "io-3"}));
  vanish_all(clients);
}

}  // namespace
}  // namespace spillway::test
