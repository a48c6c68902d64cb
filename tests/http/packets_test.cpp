// What the server does to spare packets and wake-ups, and what a client must not lose by it.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "http/fixture.hpp"

namespace spillway::test {
namespace {

using Packets = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Packets);

std::uint32_t segments_received(const Client& client) {
  std::array<std::uint32_t, 36> info{};  // up to tcpi_segs_in, which glibc's tcp_info lacks
  socklen_t size = sizeof info;
  EXPECT_EQ(getsockopt(client.descriptor(), IPPROTO_TCP, TCP_INFO, info.data(), &size), 0);
  return info.back();
}

const std::string last_hello = request("GET", "/hello", {}, "Connection: close\r\n");

// Under Nagle's algorithm, the second piece is sent only when the first has been acknowledged.
TEST_P(Packets, ARequestInPiecesDoesNotWaitForADelayedAcknowledgement) {
  constexpr auto less_than_that_delay = 30ms;
  const Serving server = serve();
  Client client(server.address());
  const int off = 0;
  ASSERT_EQ(setsockopt(client.descriptor(), IPPROTO_TCP, TCP_NODELAY, &off, sizeof off), 0);
  const std::vector<std::vector<std::string>> requests{
      {upload_head(4), "body"},
      {"\r\n", upload(4)},
      {upload_head(70'002) + std::string(70'000, 'x'), "y", "z"},
      {upload_head(300'002) + std::string(300'000, 'x'), "y", "z"}};
  for (const std::vector<std::string>& pieces : requests) {
    EXPECT_TRUE(eventually([&] {
      EXPECT_EQ(client.get("/hello").status, 200);  // a quick reply is what makes the kernel delay
      const Instant began = Clock::now();
      for (const std::string& piece : pieces) client.send(piece);
      return client.read_reply().status == 200 && Clock::now() - began < less_than_that_delay;
    })) << pieces.front().size();
  }
}

TEST_P(Packets, ALargeBodyThatStopsShortIsStillReadAndTimed) {
  const Serving server = serve();
  Client client = sent(server.address(), upload_head(mib) + std::string(100 * kib, 'x'));
  ASSERT_TRUE(eventually([&] { return server.metric(buffered_bytes) >= 100 * kib; }));
  client.send(std::string(800 * kib, 'x'));
  ASSERT_TRUE(eventually([&] { return server.metric(buffered_bytes) >= 900 * kib; }));
  EXPECT_EQ(client.ask(std::string(124 * kib, 'x')).body.size(), mib);
  EXPECT_EQ(client.get("/hello").status, 200);

  const Serving hasty = serve({"--stall-timeout", "200ms"});
  EXPECT_EQ(refusal_of(hasty.address(), upload_head(mib) + std::string(500 * kib, 'x')), "408 body_timeout");
}

TEST(PlainPackets, AcknowledgementReplyAndEndShareOne) {
  const Serving server;
  EXPECT_TRUE(eventually([&] {  // a server that is held up acknowledges first
    Client client(server.address());
    const std::uint32_t in_the_handshake = segments_received(client);
    EXPECT_EQ(client.ask(last_hello).status, 200);
    return client.is_closed_next() && segments_received(client) == in_the_handshake + 1;
  }));
}

TEST(PlainPackets, AStreamThatIsOverAtOnceTakesOne) {
  const Serving server;
  Client client(server.address());
  EXPECT_TRUE(eventually([&] {  // unless the loop gets to its first part while the worker makes the rest
    const std::uint32_t before = segments_received(client);
    EXPECT_THAT(client.get("/stream?n=2&ms=0").body, HasSubstr("data:"));
    return segments_received(client) == before + 1;
  }));
}

// A read stops at an urgent byte, though more has come.
TEST(PlainPackets, AnUrgentByteDoesNotHideTheRestOfARequest) {
  const Serving server;
  Client client(server.address());
  const std::string_view whole = last_hello;
  server.process().signal(SIGSTOP);
  client.send(whole.substr(0, 10));
  ASSERT_EQ(send(client.descriptor(), "!", 1, MSG_OOB), 1);
  client.send(whole.substr(10));
  server.process().signal(SIGCONT);
  EXPECT_EQ(client.read_reply().status, 200);
}

}  // namespace
}  // namespace spillway::test
