#include <linux/filter.h>
#include <sys/socket.h>

#include <atomic>

#include <spillway/executor.hpp>
#include <spillway/this_thread.hpp>

#include "http/fixture.hpp"

namespace spillway::test {
namespace {

using namespace std::string_literals;
using Streams = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Streams);

// Writes for as long as it is let.
Handler flood(std::atomic<std::size_t>& written) {
  return [&written](const Request&) {
    const auto write_on = [&written](Stream& out) {
      for (const std::string piece(10'000, 'x');; written += piece.size()) out.write(piece);
    };
    return stream("text/plain", write_on, {.endless = true});
  };
}

TEST_P(Streams, EachPieceGoesOutAsItIsWrittenAndADepartureStopsTheWriter) {
  const Serving server = serve();
  Client client = server.begin("/stream?n=2&ms=60000");
  EXPECT_EQ(client.read_head().header("transfer-encoding"), "chunked");
  EXPECT_THAT(client.read_chunk(), StartsWith("id: 1\n"));
  client.vanish();
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/cancelled", "streams") == 1; }));
}

TEST_P(Streams, AClientThatClosesOnAQuietStreamIsNoticedHoweverSoon) {
  const Serving server = serve();
  std::uint64_t clients = 0;
  for (const char* version : {"1.1", "1.0"}) {
    for (const Duration pause : {0ms, 0ms, 0ms, 20ms}) {
      Client client =
          sent(server.address(), "GET /stream?n=2&ms=60000 HTTP/"s + version + "\r\nHost: a\r\n\r\n");
      client.read_head();
      while (client.read_exactly(1) != "}") {
      }
      client.read_exactly(version == "1.1"s ? 4 : 2);
      let_pass(pause);
      ++clients;
    }
  }
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/cancelled", "streams") == clients; }));
}

TEST_P(Streams, AClientThatOnlyHalfClosesGetsAllOfAQuietStream) {
  const Serving server = serve();
  Client client(server.address());
  client.send_and_half_close(request("GET", "/stream?n=2&ms=400"));
  EXPECT_EQ(client.read_reply().body, "id: 1\ndata: {\"n\":1}\n\nid: 2\ndata: {\"n\":2}\n\n");
}

TEST_P(Streams, APeerThatStopsAnsweringIsNoticedWhetherOrNotAnythingIsSent) {
  const Serving server = serve({"--stall-timeout", "1s"});
  Client present = server.begin("/stream?n=2&ms=60000");
  std::array clients{server.begin("/stream?n=2&ms=60000"), server.begin("/stream?n=1000&ms=100")};
  for (Client& client : clients) {
    client.read_head();
    sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
    const sock_fprog every_packet{1, &drop};
    ASSERT_EQ(
        setsockopt(client.descriptor(), SOL_SOCKET, SO_ATTACH_FILTER, &every_packet, sizeof every_packet), 0);
  }
  EXPECT_TRUE(eventually([&] { return server.pool("tasks/cancelled", "streams") == 2; }));
  EXPECT_EQ(server.pool("active", "streams"), 1);
  present.vanish();
}

TEST_P(Streams, UnderCallerRunsTheyLeaveThePortOpenAndAreBounded) {
  Server server = embed({.io_threads = 1, .pool = {.max = 1, .queue = 0, .policy = Policy::caller_runs}});
  server.get("/stream", [](const Request&) {
    return stream("text/plain", [](Stream& out) { this_thread::sleep_for(2 * patience, out.stop_token()); });
  });
  server.get("/plain", [](const Request&) { return text(this_thread::name()); });
  const Address address = start(server);
  std::vector<Client> streams;
  while (streams.size() < 1 + 16) {
    ASSERT_EQ(streams.emplace_back(sent(address, request("GET", "/stream"))).read_head().status, 200);
    EXPECT_EQ(get(address, "/plain").body, "io-1");
  }
  EXPECT_EQ(get(address, "/stream").verdict(), "503 rejected");
  vanish_all(streams);
}

TEST_P(Streams, OneOutlastsItsDeadlineAndKeepsItsConnection) {
  const Serving server = serve();
  Client client = server.begin("/stream?n=2&ms=600", "X-Request-Timeout-Ms: 500\r\n");
  client.send(request("GET", "/hello"));
  EXPECT_THAT(client.read_reply().body, HasSubstr("id: 2"));
  EXPECT_EQ(client.read_reply().body, "Hello, World!");
}

TEST_P(Streams, ForHttp10TheEndOfTheConnectionIsTheEndOfTheBody) {
  const Serving server = serve();
  Client client(server.address());
  const Reply reply = client.ask("GET /stream?n=1 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  EXPECT_EQ(reply.header("connection"), "close");
  EXPECT_EQ(reply.body, "id: 1\ndata: {\"n\":1}\n\n");
  EXPECT_TRUE(client.has_ended_in_order());
}

TEST_P(Streams, OneThatFailsNeverLooksWhole) {
  Server server = embed();
  server.get("/", [](const Request&) {
    return stream("text/plain", [](Stream& out) {
      out.write("half");
      throw std::runtime_error("the rest is lost");
    });
  });
  const Address address = start(server);
  EXPECT_THAT(sent(address, request("GET", "/")).read_to_end(), testing::EndsWith("\r\n\r\n4\r\nhalf\r\n"));
  Client old = sent(address, "GET / HTTP/1.0\r\n\r\n");
  EXPECT_TRUE(is_reset(old));
}

TEST_P(Streams, AReaderThatStallsHoldsTheWriterBackAndIsThenCutOff) {
  std::atomic<std::size_t> written = 0;
  Server server = embed({.stall_timeout = 200ms});
  server.get("/", flood(written));
  Client client = sent(narrow(start(server)), request("GET", "/"));
  EXPECT_TRUE(eventually([&] { return written > 0 && server.pool().stats().active == 0; }));
  EXPECT_LT(written, unswallowable);
  EXPECT_TRUE(is_reset(client));
}

TEST_P(Streams, AFastOneLeavesRoomForOthersAndEndsWithTheDrain) {
  std::atomic<std::size_t> written = 0;
  Server server = embed({.io_threads = 1, .drain_timeout = 0s});
  server.get("/", flood(written));
  const Address address = start(server);
  Client stalled = sent(narrow(address), request("GET", "/"));
  Client eager = sent(address, request("GET", "/"));
  eager.read_head();
  const std::jthread reader([&eager] {
    std::size_t received = 0;
    try {
      for (std::string chunk; !(chunk = eager.read_chunk()).empty();) received += chunk.size();
      EXPECT_EQ(received % 10'000, 0) << "it looked whole, but ended in the middle of a write";
    } catch (const std::runtime_error&) {
      EXPECT_GT(received, 0);
    }
  });
  EXPECT_TRUE(eventually([&] { return written > 2 * unswallowable; }));
  EXPECT_EQ(get(address, "/missing").status, 404);
  EXPECT_TRUE(server.stop());
}

}  // namespace
}  // namespace spillway::test
