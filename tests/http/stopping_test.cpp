#include "http/fixture.hpp"

namespace spillway::test {
namespace {

using Stopping = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Stopping);

bool stops_listening(const Serving& server) {
  return eventually([&] {
    try {
      const Client client(server.port());
      return false;
    } catch (const std::system_error& error) {
      return error.code() == std::errc::connection_refused;
    }
  });
}

TEST_P(Stopping, ForTheDelayItIsNotReadyButServesAndClosesEachConnection) {
  Serving server = serve({"--drain-delay", "60s"});
  Client old(server.address());
  old.get("/hello");
  server.process().signal(SIGTERM);
  EXPECT_TRUE(eventually([&] { return server.admin("/readyz").status == 503; }));
  EXPECT_EQ(server.admin("/healthz").status, 200);
  old.send(request("GET", "/hello"));
  EXPECT_EQ(last_verdict(old), "200");
  EXPECT_EQ(refusal_of(server.address(), request("GET", "/hello")), "200");
  EXPECT_EQ(server.stop(SIGTERM), 0);
}

TEST_P(Stopping, AllThatWasAcceptedIsFinished) {
  Serving server = serve({"--max", "1", "--queue-timeout", "0", "--drain-delay", "20ms"});
  Client unread = sent(narrow(server.address()), upload(unswallowable));
  ASSERT_EQ(unread.read_head().status, 200);
  Client in_head = sent(server.address(), "G");
  Client in_body = sent(server.address(), upload_head(2) + "a");
  Client blocker = server.submit(endless);
  Client pipelined = sent(server.address(), repeated(request("GET", "/hello"), 3));
  ASSERT_TRUE(eventually([&] { return server.pool("queued") == 1; }));

  server.process().signal(SIGTERM);
  ASSERT_TRUE(stops_listening(server));
  let_pass(100ms);  // by when idle connections are gone
  blocker.vanish();
  in_head.send(request("ET", "/hello"));
  in_body.send("b");
  EXPECT_EQ(pipelined.read_reply().status, 200);
  EXPECT_EQ(pipelined.read_reply().status, 200);
  for (Client* client : {&pipelined, &in_head, &in_body}) EXPECT_EQ(last_verdict(*client), "200");
  EXPECT_EQ(unread.read_to_end().size(), unswallowable);
  EXPECT_EQ(server.wait(), 0);
}

TEST_P(Stopping, IdleConnectionsDoNotHoldItUp) {
  Serving server = serve({"--drain-timeout", "0", "--header-timeout", "0", "--idle-timeout", "0"});
  Client silent(server.port());
  Client idle(server.address());
  idle.get("/hello");
  EXPECT_EQ(server.stop(SIGTERM), 0);
  for (Client* client : {&silent, &idle}) EXPECT_TRUE(client->is_closed_next());
}

TEST_P(Stopping, AStreamHasTheSameTimeAsAnyRequest) {
  Serving server = serve({"--drain-timeout", "0"});
  Client finite = server.begin("/stream?n=10&ms=30");
  Client too_long = server.begin("/stream?n=2&ms=60000");
  for (Client* client : {&finite, &too_long}) client->read_head();
  server.process().signal(SIGTERM);
  std::string events;
  for (std::string chunk; !(chunk = finite.read_chunk()).empty();) events += chunk;
  EXPECT_THAT(events, HasSubstr("id: 10\n"));
  too_long.read_chunk();
  server.process().signal(SIGTERM);
  EXPECT_TRUE(too_long.is_closed_next());
  EXPECT_EQ(server.wait(), 0);
}

TEST_P(Stopping, ABusyClientCannotKeepItAlive) {
  Serving server = serve({"--drain-timeout", "0"});
  Client client(server.address());
  const std::jthread busy([&client] {
    const std::string requests = repeated(request("GET", "/hello"), 100);
    EXPECT_ANY_THROW(for (;; let_pass(5ms)) client.send(requests));
  });
  EXPECT_TRUE(eventually([&] { return server.pool("submitted") > 100; }));
  EXPECT_EQ(server.stop(SIGTERM), 0);
}

TEST_P(Stopping, ATimeoutOrASecondSignalRefusesWhatWaitsAndStopsWhatRuns) {
  for (const bool is_by_signal : {false, true}) {
    Serving server =
        serve({"--max", "1", "--queue-timeout", "0", "--drain-timeout", is_by_signal ? "0" : "50ms"});
    Client arriving = sent(server.address(), upload_head(2));
    Client running = server.submit(endless);
    Client queued = server.submit("/hello");
    server.process().signal(SIGTERM);
    ASSERT_TRUE(stops_listening(server));
    if (is_by_signal) server.process().signal(SIGINT);
    EXPECT_EQ(last_verdict(running), "504 stopped");
    EXPECT_EQ(last_verdict(queued), "503 shutting_down");
    EXPECT_EQ(last_verdict(arriving), "503 shutting_down");
    EXPECT_EQ(server.wait(), 0);
  }
}

TEST_P(Stopping, ItReachesARequestOnTheCallerAndThoseHeldBehindIt) {
  Serving server = serve({"--max", "1", "--queue", "0", "--policy", "caller-runs", "--io-threads", "1",
                          "--drain-timeout", "200ms"});
  Client held(server.address());
  Client on_worker = server.submit(endless);
  Client on_caller = server.submit(endless);
  held.send(request("GET", "/hello"));
  EXPECT_EQ(server.stop(SIGTERM), 0);
  EXPECT_EQ(last_verdict(on_worker), "504 stopped");
  EXPECT_EQ(last_verdict(on_caller), "504 stopped");
  EXPECT_EQ(last_verdict(held), "503 shutting_down");
}

TEST_P(Stopping, AHandlerThatWillNotStopIsNamed) {
  Serving server = serve({"--drain-timeout", "50ms"});
  Client client = server.submit("/sleep?ms=60000&stubborn=true");
  EXPECT_EQ(server.stop(SIGTERM), 1);
  EXPECT_EQ(last_verdict(client), "504 stopped");
  EXPECT_THAT(server.process().errors(), HasSubstr("GET /sleep would not stop"));
}

TEST_P(Stopping, AReplyThatIsNeverReadHoldsItOnlyUntilTheTimeout) {
  Serving server = serve({"--drain-timeout", "50ms"});
  Client unread = sent(narrow(server.address()), upload(unswallowable));
  unread.read_head();
  EXPECT_EQ(server.stop(SIGTERM), 0);
}

TEST(Hangup, IsLoggedAndTheServerGoesOn) {
  std::signal(SIGHUP, SIG_DFL);  // in case the tests run under nohup
  Serving server;
  server.process().signal(SIGHUP);
  EXPECT_TRUE(server.logs("SIGHUP"));
  EXPECT_EQ(server.get("/hello").status, 200);
}

TEST(StoppingAtOnce, RequestsThatWaitToBeAcceptedAreServed) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "under ThreadSanitizer, a signal sent to a stopped process now and then never reaches it";
#endif
  Serving server;
  server.process().signal(SIGSTOP);
  std::vector<Client> clients;
  while (clients.size() < 100) clients.push_back(server.begin("/hello"));
  server.process().signal(SIGTERM);
  EXPECT_EQ(server.stop(SIGCONT), 0);
  for (Client& client : clients) ASSERT_EQ(client.read_reply().status, 200);
}

}  // namespace
}  // namespace spillway::test
