// The main rules of overload and departure, which must not depend on the scheme.
#include "http/fixture.hpp"

namespace spillway::test {
namespace {

using UnderLoad = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(UnderLoad);

TEST_P(UnderLoad, EachRefusalKeepsItsConnection) {
  const Serving server = serve({"--max", "1", "--queue", "0"});
  Client running = server.submit(endless);
  Client client(server.address());
  for (const auto& [change, verdict] :
       {std::pair{R"({"policy": "abort"})", "503 rejected"},
        std::pair{R"({"policy": "discard"})", "503 discarded"},
        std::pair{R"({"queue": 1, "queue-timeout": "20ms"})", "503 queue_timeout"}}) {
    ASSERT_EQ(server.patch("/pools/default", change).status, 200);
    const Reply reply = client.ask(upload(100'000));
    EXPECT_EQ(reply.verdict(), verdict);
    EXPECT_NE(reply.header("retry-after"), "");
  }
  running.vanish();
}

TEST_P(UnderLoad, ADeadlineIsAnsweredOnTheCallerToo) {
  const Serving server =
      serve({"--max", "1", "--queue", "0", "--policy", "caller-runs", "--io-threads", "1"});
  Client running = server.submit(endless);
  Client client = server.begin(endless, "X-Request-Timeout-Ms: 200\r\n");
  EXPECT_EQ(client.read_reply().verdict(), "504 deadline");
  EXPECT_THAT(thread_of(client.get("/sleep?ms=0")), StartsWith("io-"));
  running.vanish();
}

TEST_P(UnderLoad, ALateEndMeansThatTheClientLeft) {
  const Serving server = serve({"--max", "1"});
  Client running = server.submit(endless);
  Client queued = server.submit("/fail");
  let_pass(150ms);
  queued.half_close();
  EXPECT_EQ(last_verdict(queued), "503 client_gone");
  running.half_close();
  EXPECT_EQ(last_verdict(running), "504 stopped");
}

TEST_P(UnderLoad, AnEndThatComesWithTheRequestsIsAHalfClose) {
  const Serving server = serve();
  const std::string slow = request("GET", "/sleep?ms=150");
  // The second fills the room for reading ahead exactly, so that the end is not seen until later.
  for (const std::size_t behind : {0UL, 16 * kib - upload_head(16'000).size()}) {
    Client client(server.address());
    client.send_and_half_close(slow + upload(behind));
    EXPECT_EQ(client.read_reply().status, 200);
    EXPECT_EQ(client.read_reply().body.size(), behind);
    EXPECT_TRUE(client.is_closed_next());
  }
}

TEST_P(UnderLoad, AResetIsSeenEvenWhenNothingMoreIsBeingRead) {
  const Serving server = serve({"--request-timeout", "0"});
  std::vector<Client> clients;
  clients.push_back(server.submit(endless));
  clients.emplace_back(server.address()).send_and_half_close(request("GET", endless));
  clients.push_back(sent(server.address(), request("GET", endless) + upload(40 * kib)));
  ASSERT_TRUE(eventually([&] { return server.pool("active") == 3; }));
  vanish_all(clients);
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/cancelled") == 3; }));
}

// Which of the two it is cannot be told from the end of the input alone.
TEST_P(UnderLoad, AClientThatClosesSoonAfterItsRequestHasLeft) {
  const Serving server = serve();
  Client client = server.submit(endless);
  let_pass(20ms);
  client.close();
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/cancelled") == 1; }));
}

TEST_P(UnderLoad, AClientThatHalfClosesSoonAfterItsRequestsGetsItsReplies) {
  const Serving server = serve();
  // A round in which this thread took over 100 ms is a departure, and is tried again.
  EXPECT_TRUE(eventually([&] {
    Client client = sent(server.address(), request("GET", "/sleep?ms=150") + request("GET", "/hello"));
    let_pass(20ms);
    client.half_close();
    const Reply first = client.read_reply();
    if (first.status != 200) return false;
    EXPECT_THAT(first.head, StartsWith("HTTP/1.1 200 OK\r\n"));
    EXPECT_THAT(client.read_reply().head, StartsWith("HTTP/1.1 200 OK\r\n"));
    return true;
  }));
}

}  // namespace
}  // namespace spillway::test
