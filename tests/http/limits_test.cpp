#include <spillway/json.hpp>

#include "http/watch.hpp"

namespace spillway::test {
namespace {

using Limits = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Limits);

std::string head_of_size(std::size_t size) {
  const std::size_t bare = request("GET", "/hello", {}, "X: \r\n").size();
  return request("GET", "/hello", {}, "X: " + std::string(size - bare, 'x') + "\r\n");
}

TEST_P(Limits, AHeadMayBeAsLongAsItsLimitAndNoLonger) {
  const Serving server = serve();
  EXPECT_EQ(Client(server.address()).ask(head_of_size(32'768)).status, 200);
  EXPECT_EQ(refusal_of(server.address(), head_of_size(32'769)), "431 headers_too_large");
}

TEST_P(Limits, WhatHasNoEndIsRefusedAtTheLimit) {
  const Serving server = serve({"--max-header-bytes", "1000"});
  const std::string filler(1001, 'x');
  const std::string fields = repeated("A: b\r\n", 200);
  EXPECT_EQ(refusal_of(server.address(), "GET /" + filler), "414 uri_too_long");
  for (const std::string& bytes : {"GET / HTTP/1.1\r\n" + fields, chunked("1;" + filler),
                                   chunked("0\r\n" + fields), chunked(std::string(1001, '0'))}) {
    EXPECT_EQ(refusal_of(server.address(), bytes), "431 headers_too_large") << bytes.substr(0, 80);
  }
  EXPECT_EQ(refusal_of(server.address(), chunked(repeated("1;" + filler.substr(0, 900) + "\r\na\r\n", 5))),
            "413 body_too_large");
}

TEST_P(Limits, ABodyMayBeAsLongAsItsLimitAndIsRefusedBeforeItIsSent) {
  const Serving server = serve({"--max-body-bytes", "16"});
  Client client(server.address());
  EXPECT_EQ(client.ask(upload(16)).body.size(), 16);
  EXPECT_EQ(client.ask(chunked("8\r\n12345678\r\n8\r\n12345678\r\n0\r\n\r\n")).body.size(), 16);
  for (const std::string& bytes : {upload_head(17), upload_head(SIZE_MAX), chunked("8\r\n12345678\r\n9\r\n"),
                                   chunked("1\r\na\r\nffffffffffffffff\r\n")}) {
    EXPECT_EQ(refusal_of(server.address(), bytes), "413 body_too_large") << bytes;
  }
}

TEST_P(Limits, AClientThatIsStillSendingGetsToReadItsRefusal) {
  const Serving server = serve({"--max-body-bytes", "1000"});
  const Footprint footprint(server);
  const std::string piece(mib, 'x');
  for (const auto& [opening, verdict] :
       {std::pair{upload_head(20 * mib, "Connection: close\r\n"), "413 body_too_large"},
        std::pair{chunked("1400000\r\n"), "413 body_too_large"},
        std::pair{std::string("GET /"), "414 uri_too_long"}}) {
    Client client = sent(server.address(), opening);
    for (int count = 0; count < 20; ++count) client.send(piece);
    EXPECT_EQ(last_verdict(client), verdict);
  }
  footprint.expect_peak_growth_within(0);
}

TEST_P(Limits, JsonThatIsNestedTooDeepIsRefused) {
  Server server = embed();
  server.post("/", [](const Request& request) { return text(parse_json(request.body()).type_name()); });
  Client client(start(server));
  const auto nested = [](std::size_t depth) {
    return request("POST", "/", std::string(depth, '[') + std::string(depth, ']'));
  };
  EXPECT_EQ(client.ask(nested(64)).body, "array");
  EXPECT_EQ(client.ask(nested(1'000'000)).verdict(), "400 bad_json");
}

TEST_P(Limits, APipelineThatIsNeverReadIsHeldBack) {
  const Serving server = serve();
  const Footprint footprint(server);
  Client client(narrow(server.address()));
  const std::string requests = repeated(request("POST", "/echo", std::string(1500, 'x')), 100);
  std::size_t offered = 0;
  for (int refusals = 0; refusals < 50 && offered < 200 * mib; let_pass(1ms)) {
    for (++refusals; offered < 200 * mib && client.offer(requests); refusals = 0) offered += requests.size();
  }
  EXPECT_LT(offered, 200 * mib);
  EXPECT_LE(server.metric(buffered_bytes), 64 * kib);
  footprint.expect_peak_growth_within(0);
  client.vanish();
}

}  // namespace
}  // namespace spillway::test
