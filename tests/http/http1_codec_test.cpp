// The HTTP/1 parser and encoders by themselves, with no socket.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "http1/request_parser.hpp"
#include "http1/stream_encoder.hpp"

namespace spillway::detail {
namespace {

struct Parsed {
  // Gives the parser `piece` more bytes each time that it needs more.
  Parsed(std::string_view bytes, std::size_t piece) {
    using enum RequestParser::Event;
    for (event = parser.feed(input); event == head || (event == need_more && !bytes.empty());
         event = parser.feed(input)) {
      if (event == head) {
        parser.limit_body(16);
        continue;
      }
      const std::string_view next = bytes.substr(0, piece);
      EXPECT_TRUE(input.make_room(next.size(), 4096));
      input.append(next);
      bytes.remove_prefix(next.size());
    }
  }

  MemoryBudget budget{1UL << 20U};
  Buffer input{budget};
  Message message{budget};
  RequestParser parser{message, 128};
  RequestParser::Event event{};
};

constexpr std::string_view chunked_head =
    "POST /a?b HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST(Http1Parser, TheRequestIsTheSameHoweverItIsSplit) {
  for (const std::string& bytes :
       {std::string(chunked_head) + "2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
        std::string("POST /a?b HTTP/1.1\r\nHost: h\r\nContent-Length: 5\r\n\r\nhello")}) {
    for (std::size_t piece = 1; piece <= bytes.size(); ++piece) {
      const Parsed parsed(bytes, piece);
      ASSERT_EQ(parsed.event, RequestParser::Event::done) << piece;
      EXPECT_EQ(parsed.message.method, Method::post);
      EXPECT_EQ(parsed.message.path, "/a");
      EXPECT_EQ(parsed.message.query, "b");
      EXPECT_EQ(parsed.message.header("host"), "h");
      EXPECT_EQ(parsed.message.body.view(), "hello");
    }
  }
}

TEST(Http1Parser, LeavesTheNextRequestInTheInput) {
  const Parsed parsed("GET / HTTP/1.0\r\n\r\nGET /next", 100);
  EXPECT_EQ(parsed.event, RequestParser::Event::done);
  EXPECT_FALSE(parsed.message.is_http_1_1);
  EXPECT_EQ(parsed.input.view(), "GET /next");
}

TEST(Http1Parser, TheRefusalIsTheSameHoweverItIsSplit) {
  const std::vector<std::pair<std::string, int>> cases{
      {"GET / HTTP/1.1\r\n\r\n", 400},
      {"GET / HTTP/1.1\r\nHost: " + std::string(200, 'h') + "\r\n\r\n", 431},
      {std::string(chunked_head) + "11\r\n" + std::string(17, 'x') + "\r\n0\r\n\r\n", 413}};
  for (const auto& [bytes, status] : cases) {
    for (std::size_t piece = 1; piece <= bytes.size(); ++piece) {
      const Parsed parsed(bytes, piece);
      ASSERT_EQ(parsed.event, RequestParser::Event::failed) << bytes;
      EXPECT_EQ(parsed.parser.problem().status, status) << piece;
    }
  }
}

TEST(Http1Encoder, AHeadSaysHowItsBodyEnds) {
  const auto head_of = [](const Response& response, bool is_http_1_1) {
    std::string out;
    append_head(out, response, framing_of(response, is_http_1_1), Persistence::implied, "");
    return out;
  };
  const Response streamed = event_stream([](Stream&) {});
  EXPECT_THAT(head_of(text("abc"), true), testing::EndsWith("Content-Length: 3\r\n\r\n"));
  EXPECT_THAT(head_of(streamed, true), testing::EndsWith("Transfer-Encoding: chunked\r\n\r\n"));
  for (const std::string& head : {head_of(streamed, false), head_of(Response(204), true)}) {
    EXPECT_THAT(head, testing::Not(testing::ContainsRegex("Content-Length|Transfer-Encoding")));
  }
}

TEST(Http1Encoder, PaddingLeavesAStreamsMeaningAsItIs) {
  std::string out;
  StreamEncoder chunks(true, "text/plain");
  EXPECT_TRUE(chunks.append_padding(out));
  chunks.append(out, "abc");
  chunks.append_end(out);
  EXPECT_EQ(out, "03\r\nabc\r\n0\r\n\r\n");

  out.clear();
  StreamEncoder events(false, "text/event-stream");
  events.append(out, "data: a");
  EXPECT_FALSE(events.append_padding(out));
  events.append(out, "\n");
  EXPECT_TRUE(events.append_padding(out));
  EXPECT_FALSE(StreamEncoder(false, "text/plain").append_padding(out));
  EXPECT_EQ(out, "data: a\n:\n");
}

}  // namespace
}  // namespace spillway::detail
