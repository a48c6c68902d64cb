#include <set>
#include <thread>

#include "program/common.hpp"

namespace spillway::test {
namespace {

// A request from 127.0.0.`host`, once the pool has admitted or refused it.
Client submit_from(const Serving& server, std::uint8_t host, std::string_view target,
                   std::string_view headers = {}) {
  const std::uint64_t before = server.pool("submitted");
  Client client(server.address().from(host));
  client.send(request("GET", target, {}, headers));
  EXPECT_TRUE(eventually([&] { return server.pool("submitted") > before; }));
  return client;
}

TEST(Sharing, InventedNamesGainAnUntrustedAddressNothing) {
  const Serving server({"--max", "1", "--queue", "8", "--queue-timeout", "0", "--client-header", "X-Tenant"});
  std::vector<Client> clients;
  const auto invent = [&] {
    return submit_from(server, 2, endless, "X-Tenant: " + std::to_string(clients.size()) + "\r\n");
  };
  while (clients.size() < 9) clients.push_back(invent());
  while (clients.size() < 13) clients.push_back(submit_from(server, 3, endless));
  EXPECT_EQ(clients[1].read_reply().verdict(), "503 displaced");
  EXPECT_EQ(invent().read_reply().verdict(), "503 rejected");
  EXPECT_EQ(server.metric(R"(spillway_route_losses_total{pool="default",route="/sleep",cause="displaced"})"),
            4);
  EXPECT_EQ(server.metric(R"(spillway_route_losses_total{pool="default",route="/sleep",cause="refused"})"),
            1);
  vanish_all(clients);
}

TEST(Sharing, ARouteThatNeverReturnsLeavesWorkersForTheOthers) {
  const Serving server({"--max", "32", "--queue-timeout", "0"});
  ASSERT_EQ(server.get("/hello").status, 200);
  std::vector<Client> clients;
  while (clients.size() < 40) clients.push_back(server.submit(endless));
  EXPECT_EQ(server.get("/hello").status, 200);
  EXPECT_EQ(server.metric(R"(spillway_route_active_workers{pool="default",route="/sleep"})"), 30);
  EXPECT_EQ(server.metric(R"(spillway_pool_reserved_workers{pool="default"})"), 2);
  const std::string seconds = R"(spillway_route_worker_seconds_total{pool="default",route="/sleep"})";
  const std::optional earlier = server.metric(seconds);
  EXPECT_GT(server.metric(seconds), earlier.value());
  vanish_all(clients);
}

TEST(Sharing, AnOverloadIsLoggedOnceAtEachEndWithItsRoutes) {
  Serving server({"--max", "1", "--queue", "0"});
  Client holder = server.submit(endless);
  for (int count = 0; count < 10; ++count) ASSERT_EQ(server.get("/hello").status, 503);
  EXPECT_TRUE(server.logs("warning: pool default is overloaded: it lost"));
  for (int count = 0; count < 20; ++count) ASSERT_EQ(server.get("/json").status, 503);
  EXPECT_EQ(server.metric(R"(spillway_pool_overloaded{pool="default"})"), 1);
  EXPECT_TRUE(server.logs("pool default is no longer overloaded"));
  holder.vanish();
  EXPECT_EQ(server.stop(SIGTERM), 0);
  const std::string log = server.process().errors();
  EXPECT_THAT(log, HasSubstr("it lost 30 requests, most on GET /json (20), GET /hello (10)"));
  EXPECT_EQ(log.find("is overloaded"), log.rfind("is overloaded"));
  EXPECT_EQ(log.find("no longer overloaded"), log.rfind("no longer overloaded"));
}

TEST(Sharing, RefusedClientsAreToldToComeBackAtDifferentTimes) {
  const Serving server({"--max", "1", "--queue", "0"});
  Client holder = server.submit(endless);
  Client client(server.port());
  std::set<int> seconds;
  for (int count = 0; count < 300; ++count) {
    const Reply refusal = client.get("/hello");
    const int after = std::stoi(refusal.header("retry-after"));
    EXPECT_EQ((std::stoi(refusal.header("retry-after-ms")) + 999) / 1000, after);
    seconds.insert(after);
  }
  EXPECT_THAT(seconds, testing::ElementsAre(1, 2, 3, 4));
  holder.vanish();
}

TEST(Sharing, TrustedProxiesAreAListInAFlagOrInTheFile) {
  const TemporaryFolder folder;
  const std::string file = folder.write("proxies.toml", R"(trusted-proxies = ["10.0.0.0/8", "127.0.0.1"])");
  for (const auto& flags :
       {std::vector<std::string>{"--trusted-proxies", "10.0.0.0/8, 127.0.0.1", "--access-log"},
        {"--config", file, "--access-log"}}) {
    const Serving server(flags);
    const nlohmann::json seen =
        server.begin("/whoami", "X-Forwarded-For: 192.0.2.7, 10.0.0.1\r\n").read_reply().json();
    EXPECT_EQ(seen.at("client"), "192.0.2.7");
    EXPECT_EQ(seen.at("peer"), "127.0.0.1");
    EXPECT_EQ(seen.at("scheme"), "http");
    EXPECT_EQ(seen.at("protocol"), "HTTP/1.1");
    EXPECT_TRUE(server.logs(R"(,"client":"192.0.2.7"})"));
  }
}

}  // namespace
}  // namespace spillway::test
