#include "http/fixture.hpp"

namespace spillway::test {
namespace {

using Timeouts = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Timeouts);

// Sends a byte at a time until the server answers, and says how long that took.
Duration drip_until_answered(Client& client, const std::string& opening) {
  const Instant began = Clock::now();
  for (client.send(opening); !client.has_news() && Clock::now() < began + patience; let_pass(20ms)) {
    client.send("x");
  }
  return Clock::now() - began;
}

TEST_P(Timeouts, AHeadHasOneAllowanceHoweverItDrips) {
  const Serving server = serve({"--header-timeout", "400ms"});
  Client client(server.address());
  const Duration took = drip_until_answered(client, "GET /");
  EXPECT_THAT(took, testing::AllOf(testing::Ge(400ms), testing::Lt(patience)));
  EXPECT_EQ(last_verdict(client), "408 header_timeout");
}

TEST_P(Timeouts, ABodyThatBarelyMovesIsCutOff) {
  const Serving server = serve({"--stall-timeout", "100ms"});
  for (const std::string& opening : {upload_head(5000), chunked("1000\r\n")}) {
    Client client(server.address());
    EXPECT_THAT(drip_until_answered(client, opening),
                testing::AllOf(testing::Ge(100ms), testing::Lt(patience)));
    EXPECT_EQ(last_verdict(client), "408 body_timeout");
  }
}

TEST_P(Timeouts, ASlowButSteadyClientIsNeverCutOff) {
  const Serving server = serve({"--stall-timeout", "700ms"});
  Client reader = sent(narrow(server.address()), upload(unswallowable));
  ASSERT_EQ(reader.read_head().status, 200);
  Client writer = sent(server.address(), upload_head(30 * kib));
  for (int count = 0; count < 30; ++count, let_pass(50ms)) {
    writer.send(std::string(kib, 'x'));
    reader.read_exactly(32 * kib);
  }
  EXPECT_EQ(writer.read_reply().body.size(), 30 * kib);
  EXPECT_NO_THROW(reader.read_exactly(unswallowable - 30 * (32 * kib)));
}

TEST_P(Timeouts, AQuietConnectionIsClosedWithoutAWord) {
  const Serving server = serve({"--idle-timeout", "400ms"});
  Client unused(server.address());
  Client used(server.address());
  const Instant asked = Clock::now();
  used.ask(request("GET", "/hello") + "\r\n");
  EXPECT_TRUE(used.is_closed_next());
  EXPECT_GE(Clock::now() - asked, 400ms);
  EXPECT_TRUE(used.has_ended_in_order());
  EXPECT_TRUE(unused.is_closed_next());
}

TEST_P(Timeouts, ARefusedClientThatNeverHangsUpIsLetGo) {
  const Serving server = serve();
  Client client = sent(server.address(), "?");
  EXPECT_EQ(last_verdict(client), "400 bad_request");
  EXPECT_TRUE(reaches(server, open_connections, 0));
}

TEST_P(Timeouts, NoneOfThemCutsOffASlowHandlerOrStream) {
  const Serving server =
      serve({"--idle-timeout", "500ms", "--header-timeout", "500ms", "--stall-timeout", "500ms"});
  Client stream = server.begin("/stream?n=2&ms=700");
  Client client = sent(server.address(), request("GET", "/sleep?ms=700") + "GET /hello HTTP/1.1\r\n");
  EXPECT_EQ(client.read_reply().status, 200);
  EXPECT_EQ(client.ask("Host: a\r\n\r\n").status, 200);
  EXPECT_THAT(stream.read_reply().body, HasSubstr("id: 2"));
}

TEST_P(Timeouts, TimeSpentRunningOnTheCallerIsNotHeldAgainstOtherClients) {
  const Serving server = serve({"--max", "1", "--queue", "0", "--policy", "caller-runs", "--io-threads", "1",
                                "--idle-timeout", "1s", "--header-timeout", "1s"});
  Client on_worker = server.submit(endless);
  Client idle(server.address());
  Client halfway = sent(server.address(), "GET /hello HTTP/1.1\r\n");
  Client on_caller = server.submit(endless);
  let_pass(1100ms);
  on_caller.vanish();
  ASSERT_TRUE(eventually([&] { return server.pool("tasks/cancelled") == 1; }));
  EXPECT_EQ(halfway.ask("Host: a\r\n\r\n").status, 200);
  EXPECT_EQ(idle.get("/hello").status, 200);
  on_worker.vanish();
}

TEST(AServerThatWasHeldUp, ReadsWhatHasComeBeforeItClosesIdleConnections) {
  Serving server({"--idle-timeout", "1s", "--io-threads", "1"});
  std::vector<Client> clients;
  while (clients.size() < 300) clients.emplace_back(server.port());  // more than it hears of in one turn
  ASSERT_TRUE(reaches(server, open_connections, 300));
  server.process().signal(SIGSTOP);
  let_pass(1s);
  for (Client& client : clients) client.send(request("GET", "/hello"));
  server.process().signal(SIGCONT);
  for (Client& client : clients) ASSERT_EQ(client.read_reply().status, 200);
}

}  // namespace
}  // namespace spillway::test
