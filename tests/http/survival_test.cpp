#include "http/bad_clients.hpp"
#include "http/watch.hpp"

namespace spillway::test {
namespace {

using Survival = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Survival);

void expect_to_survive(const Serving& server, const std::function<void()>& bad_clients) {
  const Footprint footprint(server);
  {
    const Witness witness(server.address());
    bad_clients();
  }
  footprint.expect_return();
}

// CPU time does not grow with the machine's load, and a server that spun would use all that it was given.
void expect_to_rest(const Process& process) {
  const Duration before = process.cpu_time();
  let_pass(500ms);
  EXPECT_LT(process.cpu_time() - before, is_sanitized ? 100ms : 25ms);
}

TEST_P(Survival, ThousandsOfClientsThatDrip) {
  const Serving server = serve({"--header-timeout", "1900ms", "--stall-timeout", "1900ms"});
  expect_to_survive(server, [&] { drip(server.address(), is_secure() ? 300 : 5000); });
}

TEST_P(Survival, ClientsThatNeverReadALargeReply) {
  const Serving server = serve({"--stall-timeout", "700ms"});
  expect_to_survive(server, [&] { refuse_to_read(server.address(), 6); });
}

TEST_P(Survival, ClientsThatVanishAtAnyPoint) {
  const Serving server = serve({"--io-threads", "2"});
  expect_to_survive(server, [&] { vanish_everywhere(server.address(), 0, is_secure() ? 3 : 1); });
}

TEST_P(Survival, NoPathOrMethodAddsASeries) {
  const Serving server = serve();
  const auto series = [&server] { return std::ranges::count(server.admin("/metrics").body, '\n'); };
  expect_to_survive(server, [&] {
    guess(server.address(), 0, 100, 1);
    Client(server.address()).ask(upload(1));  // as the witness does
    const auto before = series();
    guess(server.address(), 100, is_sanitized ? 10'000 : 100'000, is_secure() ? 100 : 2000);
    EXPECT_EQ(series(), before);
  });
}

TEST_P(Survival, WithNoDescriptorLeftItRestsAndThenAcceptsAgain) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP()
      << "UBSan needs a pipe to check an object's type, and calls the object invalid if it gets none";
#endif
  const Serving server = serve({"--io-threads", "2", "--header-timeout", "0"});
  const Footprint footprint(server);
  {
    Client served = sent(server.address(), upload_head(1));
    ASSERT_TRUE(reaches(server, open_connections, 1));
    rlimit usual{};
    prlimit(server.process().id(), RLIMIT_NOFILE, nullptr, &usual);
    const rlimit none{.rlim_cur = 3, .rlim_max = usual.rlim_max};
    ASSERT_EQ(prlimit(server.process().id(), RLIMIT_NOFILE, &none, nullptr), 0);

    const std::jthread newcomer([&server] { EXPECT_EQ(server.get("/hello").status, 200); });
    EXPECT_TRUE(server.logs("no room for a new connection"));
    expect_to_rest(server.process());
    EXPECT_EQ(served.ask("x").body, "x");
    prlimit(server.process().id(), RLIMIT_NOFILE, &usual, nullptr);
  }
  footprint.expect_return();
}

TEST_P(Survival, AtTheLimitTheLongestIdleMakesRoom) {
  const Serving server = serve({"--max-connections", "3", "--io-threads", "1"});
  Client busy = server.submit(endless);
  std::array idle{Client(server.address()), Client(server.address())};
  for (Client& client : idle) client.get("/hello");
  EXPECT_EQ(server.get("/hello").status, 200);
  EXPECT_TRUE(idle[0].is_closed_next());
  EXPECT_EQ(idle[1].get("/hello").status, 200);
  EXPECT_FALSE(busy.has_news());
  busy.vanish();
}

TEST_P(Survival, AtTheLimitTheClientThatHoldsMostMakesRoom) {
  const Serving server = serve({"--max-connections", "8", "--io-threads", "1", "--header-timeout", "0"});
  const std::string head = request("GET", "/hello");
  Client idle(server.address().from(2));
  idle.get("/hello");
  Client slow = sent(server.address().from(3), head.substr(0, 10));
  std::vector<Client> many;
  while (many.size() < 6) many.push_back(sent(server.address(), head.substr(0, 10)));
  EXPECT_EQ(get(server.address().from(4), "/hello").status, 200);
  EXPECT_EQ(last_verdict(many[0]), "408 header_timeout");
  EXPECT_EQ(idle.get("/hello").status, 200);
  EXPECT_EQ(slow.ask(head.substr(10)).status, 200);
}

TEST(Backlog, HalfSentHeadsInItDoNotKeepAnotherClientOut) {
  raise_descriptor_limit();
  const Serving server({"--max-connections", "16", "--header-timeout", "0"});
  std::vector<Client> many;
  while (many.size() < 600) many.push_back(sent(server.address(), "GET /hel"));
  EXPECT_EQ(get(server.address().from(2), "/hello").status, 200);
}

TEST_P(Survival, AtTheLimitABusyConnectionGivesUpItsPlaceWithItsReply) {
  const Serving server = serve({"--max-connections", "1"});
  Client busy = sent(server.address(), upload_head(1));
  const std::jthread newcomer([&server] { EXPECT_EQ(server.get("/hello").status, 200); });
  EXPECT_TRUE(server.logs("no room for a new connection"));
  busy.send("x");
  EXPECT_EQ(last_verdict(busy), "200");
  busy.close();
}

TEST(IdleConnections, TenThousandCostTwoKibEachAndNoCpu) {
  constexpr std::size_t count = 10'000;
  if (raise_descriptor_limit() < count + 1000) GTEST_SKIP() << "the limit on descriptors is too low";
  const Serving server({"--max", "2", "--idle-timeout", "10m"});
  const Footprint footprint(server);
  ASSERT_EQ(server.get("/hello").status, 200);
  const std::size_t before = server.process().resident_bytes();
  std::vector<Client> clients;
  while (clients.size() < count) ASSERT_EQ(clients.emplace_back(server.port()).get("/hello").status, 200);

  expect_to_rest(server.process());
  if (can_judge_memory()) {
    const std::size_t each = (server.process().resident_bytes() - before) / count;
    std::cout << each << " bytes for each\n";
    EXPECT_LE(each, 2 * kib);
  }
  vanish_all(clients);
  footprint.expect_return();
}

// Nothing else is allocated among them, so they leave one free stretch at the top of their loop's arena.
TEST(IdleConnections, ACrowdThatNeverSpokeLeavesNoMemoryBehind) {
  constexpr std::size_t count = 10'000;
  if (raise_descriptor_limit() < count + 1000) GTEST_SKIP() << "the limit on descriptors is too low";
  const Serving server({"--io-threads", "1", "--header-timeout", "10m", "--idle-timeout", "10m"});
  const Footprint footprint(server);
  std::vector<Client> clients;
  while (clients.size() < count) clients.emplace_back(server.port());
  ASSERT_TRUE(reaches(server, open_connections, count));
  clients.clear();
  footprint.expect_return();
}

}  // namespace
}  // namespace spillway::test
