#include "api/service.hpp"

namespace spillway::test {
namespace {

Handler streams(const Response::Producer& producer) {
  return [producer](const Request&) { return stream("text/plain", producer); };
}

void write_and_wait(Stream& out) {
  out.write("first");
  this_thread::sleep_for(patience, out.stop_token());
  out.write("second");
}

// Writes until it is stopped, and counts.
struct Flood {
  void operator()(Stream& out) {
    const std::string piece(64UL << 10U, 'x');
    while (true) {
      out.write(piece);
      written += piece.size();
    }
  }

  std::atomic<std::size_t> written = 0;
};

TEST(Streams, EachWriteArrivesBeforeTheNextIsMade) {
  std::atomic<bool> was_read = false;
  Service server;
  server.get("/{word}", [&](const Request& request) {
    return stream("text/csv", [&](Stream& out) {
      out.write("first");
      out.write("");
      if (eventually([&] { return was_read.load(); })) out.write(request.param("word"));
    });
  });
  Client client = server.begin("/second");
  EXPECT_EQ(client.read_head().header("content-type"), "text/csv");
  EXPECT_EQ(client.read_chunk(), "first");
  was_read = true;
  EXPECT_EQ(client.read_chunk(), "second");
  EXPECT_EQ(client.read_chunk(), "");
  EXPECT_EQ(client.get("/again").body, "firstagain");
}

TEST(Streams, AWriteLargerThanAnyBufferArrivesWhole) {
  std::string numbers;
  for (int number = 0; number < 200'000; ++number) numbers += std::to_string(number);
  Service server;
  server.get("/", streams([&](Stream& out) { out.write(numbers); }));
  EXPECT_TRUE(server.fetch("/").body == numbers);
  EXPECT_TRUE(server.connect().ask("GET / HTTP/1.0\r\n\r\n").body == numbers);
}

TEST(Streams, NoTextCanForgeAnEvent) {
  Service server;
  server.get("/", [](const Request&) {
    return event_stream([](Stream& out) {
      out.send({.data = "one\r\n\nevent: two\rthree", .name = "tick", .id = "7"});
      EXPECT_THROW(out.send({.name = "a\nb"}), std::invalid_argument);
      out.send({});
    });
  });
  const Reply reply = server.fetch("/");
  EXPECT_EQ(reply.header("content-type"), "text/event-stream");
  EXPECT_EQ(reply.header("cache-control"), "no-cache");
  EXPECT_EQ(reply.body, "event: tick\nid: 7\ndata: one\ndata: \ndata: event: two\ndata: three\n\ndata: \n\n");
}

TEST(Streams, TheWriterStaysCloseToASlowReaderAndStopsWhenItLeaves) {
  constexpr std::size_t socket_buffers = 48UL << 20U;  // more than the kernel gives both ends
  Flood flood;
  Service server;
  server.get("/", streams(std::ref(flood)));
  Client client = server.begin("/");
  client.read_head();
  for (std::size_t read = 0; read < 2 * socket_buffers; read += client.read_chunk().size()) {
    ASSERT_LT(flood.written, read + socket_buffers);
  }
  client.vanish();
  EXPECT_TRUE(server.counts(Outcome::cancelled, 1));
}

TEST(Streams, AReaderThatStallsBlocksTheWriterAndIsThenCutOff) {
  Flood flood;
  Service server({.stall_timeout = 300ms});
  server.get("/", streams(std::ref(flood)));
  const Client client = server.begin("/");
  EXPECT_TRUE(server.counts(Outcome::cancelled, 1));
  EXPECT_LT(flood.written, 16UL << 20U);
}

TEST(Streams, ADepartureEndsAWaitBetweenWrites) {
  Service server;
  server.get("/", streams(write_and_wait));
  Client client = server.begin("/");
  client.read_head();
  client.vanish();
  EXPECT_TRUE(server.counts(Outcome::cancelled, 1));
}

TEST(Streams, TheDeadlineEndsWithTheHead) {
  Service server;
  server.get("/",
             [](const Request& request) {
               return stream("text/plain", [deadline = request.deadline()](Stream& out) {
                 if (eventually([deadline] { return Clock::now() > deadline + 50ms; })) out.write("late");
               });
             },
             {.timeout = 200ms});
  Reply reply;
  ASSERT_TRUE(eventually([&] { return (reply = server.fetch("/")).status == 200; }));  // if it began in time
  EXPECT_EQ(reply.body, "late");
}

TEST(Streams, OneThatFailsHasNoLastChunk) {
  Service server;
  server.get("/", streams([](Stream& out) {
               out.write("half");
               throw std::runtime_error("the disk is gone");
             }));
  Client client = server.begin("/");
  client.read_head();
  EXPECT_EQ(client.read_to_end(), "4\r\nhalf\r\n");
  EXPECT_TRUE(server.counts(Outcome::failed, 1));
}

TEST(Streams, HeadNeverRunsTheProducer) {
  Service server;
  server.get("/", streams([](Stream&) { ADD_FAILURE(); }));
  server.get("/next", says("next"));
  Client client = server.connect();
  client.send(request("HEAD", "/"));
  EXPECT_EQ(client.read_head().status, 200);
  EXPECT_EQ(client.get("/next").body, "next");
}

TEST(Streams, ADrainEndsAnEndlessOneAtOnceAndWhole) {
  Server server({.listen = "127.0.0.1:0", .drain_timeout = 1h});
  server.get("/", [](const Request&) { return stream("text/plain", write_and_wait, {.endless = true}); });
  server.start();
  Client client(server.port());
  client.send(request("GET", "/"));
  client.read_head();
  EXPECT_EQ(client.read_chunk(), "first");
  const std::jthread stopper([&server] { EXPECT_TRUE(server.stop()); });
  EXPECT_EQ(client.read_chunk(), "");
  EXPECT_TRUE(client.is_closed_next());
}

}  // namespace
}  // namespace spillway::test
