#include <atomic>
#include <thread>

#include "program/common.hpp"

namespace spillway::test {
namespace {

TEST(LiveChanges, AllAreAppliedAtOnceInAnyOrder) {
  const Serving server({"--core", "2", "--max", "2"});
  const nlohmann::json pool =
      server
          .patch("/pools/default", R"({"core": 8, "max": 9, "queue": "unbounded", "policy": "discard",
                                         "prestart": true, "worker-keep-alive": "1.5s", "limit": "fixed"})")
          .json();
  EXPECT_EQ(pool.at("core"), 8);
  EXPECT_EQ(pool.at("workers"), 8);
  EXPECT_EQ(pool.at("queue"), "unbounded");
  EXPECT_EQ(pool.at("policy"), "discard");
  EXPECT_EQ(pool.at("worker-keep-alive"), "1500ms");
}

TEST(LiveChanges, AWholeNumberMayBeWrittenAsAFraction) {
  const Serving server;
  EXPECT_EQ(server.patch("/pools/default", R"({"max": 32.0, "queue": 1e2})").status, 200);
  EXPECT_EQ(server.pool("max"), 32);
  EXPECT_EQ(server.pool("queue"), 100);
  EXPECT_EQ(server.patch("/downstreams/db", R"({"capacity": 2.0})").json().at("capacity"), 2);
  EXPECT_EQ(server.patch("/pools/default", R"({"max": 32.5})").status, 400);
}

TEST(LiveChanges, ADownstreamBeginsWithTheDefaultPoolsOrderAndCanChangeIt) {
  const Serving server({"--order", "fifo"});
  EXPECT_EQ(server.patch("/downstreams/db", R"({"capacity": 3})").json().at("order"), "fifo");
  EXPECT_EQ(server.patch("/downstreams/db", R"({"order": "adaptive"})").json().at("order"), "adaptive");
  EXPECT_TRUE(server.logs("downstream db: capacity 3, timeout 2s, order adaptive"));
}

TEST(LiveChanges, WhatCanBeChangedCanBeReadAtTheSamePathWithoutTheToken) {
  const Serving server({"--admin-token", "sesame"});
  EXPECT_EQ(server.admin("/pools/streams").json(), server.admin("/pools").json().at("streams"));
  EXPECT_EQ(server.admin("/downstreams/db").json(), server.admin("/downstreams").json().at("db"));
  EXPECT_EQ(server.admin("/pools/other").verdict(), "404 not_found");
  EXPECT_EQ(server.admin("/downstreams/other").verdict(), "404 not_found");
}

TEST(LiveChanges, OneFaultMeansThatNoneIsApplied) {
  const Serving server({"--core", "2", "--max", "4"});
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"core": 3, "queue": -1})", "queue must be"},
      {R"({"core": 3, "max": 1})", "max (1) must not be less than core (3)"},
      {R"({"core": 3, "quue": 1})", "the nearest is 'queue'"},
      {R"({"core": 3, "queue-timeout": 5})", "queue-timeout must be a duration with a unit"},
      {R"({"core": 3, "max": null})", "max must be"},
      {R"({"core": 3, "max": 1e999})", "not JSON"},
      {R"({"core": 3,})", "not JSON"},
      {"[3]", "must be an object"},
      {std::string(30'000, '['), "nested more than"}};
  for (const auto& [body, complaint] : cases) {
    const Reply reply = server.patch("/pools/default", body);
    EXPECT_EQ(reply.status, 400) << complaint;
    EXPECT_THAT(reply.json().at("detail"), HasSubstr(complaint));
  }
  EXPECT_EQ(server.pool("core"), 2);
  EXPECT_EQ(server.patch("/pools/other", "{}").status, 404);
  EXPECT_EQ(server.patch("/downstreams/other", "{}").status, 404);
  EXPECT_EQ(server.patch("/downstreams/db", R"({"timeout": "1s", "capacity": 0})").status, 400);
  EXPECT_EQ(server.admin("/downstreams").json().at("db").at("timeout"), "2s");
}

TEST(LiveChanges, CoreFollowsMaxAndServesWhatIsQueued) {
  const Serving server({"--max", "1"});
  std::vector<Client> clients;
  while (clients.size() < 4) clients.push_back(server.submit(endless));
  EXPECT_EQ(server.patch("/pools/default", R"({"queue": 1})").json().at("queued"), 3);
  EXPECT_EQ(server.patch("/pools/default", R"({"max": 4})").json().at("active"), 4);
  vanish_all(clients);
  EXPECT_EQ(server.patch("/pools/default", R"({"max": 2})").json().at("core"), 2);
  EXPECT_TRUE(eventually([&] { return server.pool("workers") == 2; }));
}

TEST(LiveChanges, NoRequestIsLostUnderLoad) {
  const Serving server({"--max", "4", "--db-connections", "2", "--db-timeout", "0", "--queue-timeout", "0"});
  std::atomic<std::uint64_t> served = 0;
  std::vector<std::jthread> clients;
  while (clients.size() < 16) {
    clients.emplace_back([&](const std::stop_token& stop) {
      for (Client client(server.port()); !stop.stop_requested(); ++served) {
        ASSERT_EQ(client.get("/db?ms=1").status, 200);
      }
    });
  }
  for (int round = 0; round < 60; ++round) {
    const nlohmann::json pool{
        {"max", 1 + round * 7 % 12}, {"queue", 16 + round}, {"limit", round % 3 == 0 ? "auto" : "fixed"}};
    EXPECT_EQ(server.patch("/pools/default", pool.dump()).status, 200);
    EXPECT_EQ(server.patch("/downstreams/db", nlohmann::json{{"capacity", 1 + round % 5}}.dump()).status,
              200);
    EXPECT_TRUE(eventually([&served, before = served.load()] { return served >= before + 5; }));
  }
  clients.clear();
  EXPECT_EQ(server.pool("submitted"), served);
  EXPECT_EQ(server.pool("tasks/completed"), served);
}

TEST(LiveChanges, ThreadPerRequestCannotBeMadeIntoAPool) {
  const Serving server({"--mode", "thread-per-request"});
  EXPECT_EQ(server.patch("/pools/default", R"({"max": 4})").status, 400);
  EXPECT_EQ(server.patch("/pools/default", R"({"request-timeout": "1s"})").json().at("max"), "unbounded");
}

TEST(LiveChanges, WithATokenEachChangeNeedsItAndItIsNeverShown) {
  Serving server({"--log-level", "debug", "--access-log"},
                 {.environment = {"SPILLWAY_ADMIN_TOKEN=open-sesame"}});
  for (const char* target : {"/pools/default", "/downstreams/db"}) {
    const Reply refusal = server.patch(target, "{}");
    EXPECT_EQ(refusal.verdict(), "401 unauthorized");
    EXPECT_EQ(refusal.header("www-authenticate"), "Bearer");
    EXPECT_EQ(server.patch(target, "{}", "Authorization: Bearer open-sesam3\r\n").status, 401);
    EXPECT_EQ(server.patch(target, "{}", "Authorization: Bearer open-sesame\r\n").status, 200);
  }
  for (const char* page : {"/pools", "/downstreams", "/metrics", "/"}) {
    EXPECT_THAT(server.admin(page).body, Not(HasSubstr("sesame")));
  }
  EXPECT_EQ(server.stop(SIGTERM), 0);
  EXPECT_THAT(server.process().errors(), Not(HasSubstr("sesame")));
}

TEST(LiveChanges, WithoutATokenBothAddressAndHostMustBeLoopback) {
  const Serving server;
  const auto status_with_host = [&server](const std::string& host) {
    return Client(server.admin_port())
        .ask("PATCH /pools/default HTTP/1.1\r\nHost: " + host + "\r\nContent-Length: 2\r\n\r\n{}")
        .status;
  };
  for (const char* host : {"localhost:9464", "LocalHost", "127.0.0.1", "127.1.2.3", "[::1]:9464", "[0::1]"}) {
    EXPECT_EQ(status_with_host(host), 200) << host;
  }
  for (const char* host : {"rebound.example", "127.0.0.1.rebound.example", "128.0.0.1", "[::2]", ""}) {
    EXPECT_EQ(status_with_host(host), 403) << host;
  }

  EXPECT_EQ(Serving({"--admin-listen", "0.0.0.0:0"}).patch("/pools/default", "{}").verdict(),
            "403 forbidden");
}

}  // namespace
}  // namespace spillway::test
