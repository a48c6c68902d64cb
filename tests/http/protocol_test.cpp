#include <ctime>

#include "http/fixture.hpp"

namespace spillway::test {
namespace {

using Protocol = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Protocol);

Response describe_request(const Request& request) {
  return text(std::string(request.header("Host").value_or("none")) + " " + std::string(request.path()) + " " +
              std::string(request.query_string()));
}

TEST_P(Protocol, Http11KeepsItsConnectionUnlessItSaysClose) {
  const Serving server = serve();
  Client client(server.address());
  EXPECT_EQ(client.get("/hello").header("connection"), "");
  EXPECT_EQ(client.get("/missing").header("connection"), "");
  client.send(request("GET", "/hello", {}, "Connection: TE, Close\r\n") + request("GET", "/fail"));
  EXPECT_EQ(last_verdict(client), "200");
  EXPECT_TRUE(client.has_ended_in_order());
  EXPECT_EQ(server.pool("submitted"), 2);
}

TEST_P(Protocol, Http10ClosesUnlessItSaysKeepAlive) {
  const Serving server = serve();
  Client client(server.address());
  EXPECT_EQ(client.ask("GET /hello HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n").header("connection"),
            "keep-alive");
  client.send("GET /hello HTTP/1.0\r\n\r\n");
  EXPECT_EQ(last_verdict(client), "200");
  EXPECT_EQ(refusal_of(server.address(), "GET /hello HTTP/1.0\r\nProxy-Connection: keep-alive\r\n\r\n"),
            "200");
}

TEST_P(Protocol, PipelinedRequestsAreAnsweredInOrder) {
  const Serving server = serve();
  std::string requests = request("GET", "/sleep?ms=20") + request("GET", "/missing");
  const auto body_of = [](std::size_t number) {
    return std::to_string(number) + std::string(number % 7 * 500, 'x');
  };
  for (std::size_t number = 0; number < 60; ++number) requests += request("POST", "/echo", body_of(number));
  Client client = sent(server.address(), requests);
  EXPECT_GE(client.read_reply().json().at("ran_ms"), 20);
  EXPECT_EQ(client.read_reply().status, 404);
  for (std::size_t number = 0; number < 60; ++number) ASSERT_EQ(client.read_reply().body, body_of(number));
}

TEST_P(Protocol, AReplyDoesNotWaitForTheRequestPipelinedBehindIt) {
  const Serving server = serve();
  Client client = sent(server.address(), request("GET", "/hello") + request("GET", endless));
  EXPECT_EQ(client.read_reply().status, 200);
  client.vanish();
}

TEST_P(Protocol, ChunksAreJoinedAndTrailersNeverPassForHeaders) {
  Server server = embed();
  server.post("/echo", [](const Request& request) {
    return text(std::string(request.body()) + std::string(request.header("Role").value_or("")));
  });
  Client client(start(server));
  EXPECT_EQ(client
                .ask(chunked(
                    "2;a;b=c\r\nab\r\n00A;q=\"x;\\\"y\"\r\n\r\n0\r\n\r\n789\r\n0;z\r\nRole: admin\r\n\r\n"))
                .body,
            "ab\r\n0\r\n\r\n789");
  EXPECT_EQ(client.ask(chunked("0\r\n\r\n")).body, "");
  EXPECT_EQ(client.ask(chunked("1\r\na\r\n000\r\nConnection: close\r\n\r\n")).header("connection"), "");
}

TEST_P(Protocol, ContinueComesOnlyIfTheBodyIsWanted) {
  const Serving server = serve({"--max-body-bytes", "10"});
  const std::string expect = "Expect: 100-Continue\r\n";
  Client client(server.address());
  EXPECT_EQ(client.ask(upload_head(2, expect)).head, "HTTP/1.1 100 Continue\r\n\r\n");
  EXPECT_EQ(client.ask("ab").body, "ab");
  EXPECT_EQ(client.ask(upload_head(0, expect)).status, 200);
  EXPECT_EQ(client.ask("POST /echo HTTP/1.0\r\nContent-Length: 1\r\n" + expect + "\r\na").status, 200);

  EXPECT_EQ(refusal_of(server.address(), upload_head(11, expect)), "413 body_too_large");
  EXPECT_EQ(refusal_of(server.address(), request("POST", "/missing", {}, expect + "Content-Length: 1\r\n")),
            "404 not_found");
  EXPECT_EQ(refusal_of(server.address(), upload_head(1, "Expect: more\r\n")), "417 expectation_failed");
}

TEST_P(Protocol, AnUnwantedBodyIsNeverTakenForARequest) {
  const Serving server = serve();
  Client client(server.address());
  EXPECT_EQ(client.ask(request("POST", "/missing", request("GET", "/fail"))).status, 404);
  EXPECT_EQ(client.ask(request("GET", "/hello", request("GET", "/fail"))).status, 200);
  client.send(request("POST", "/hello", repeated(request("GET", "/fail"), 1000)));
  EXPECT_EQ(last_verdict(client), "405 method_not_allowed");
  EXPECT_EQ(server.pool("submitted"), 1);
}

TEST_P(Protocol, HeadHasTheHeadersOfGetAndNoBody) {
  const Serving server = serve();
  Client client(server.address());
  for (const char* target : {"/hello", "/missing", "/fail", "/stream?n=1"}) {
    client.send(request("HEAD", target));
    Reply head = client.read_head();
    Reply whole = client.get(target);
    head.headers.erase("date");
    whole.headers.erase("date");
    EXPECT_EQ(head.status, whole.status) << target;
    EXPECT_EQ(head.headers, whole.headers) << target;
  }
}

TEST_P(Protocol, OptionsAnd405SayWhatIsAllowed) {
  const Serving server = serve();
  Client client(server.address());
  const Reply options = client.ask(request("OPTIONS", "/hello"));
  EXPECT_EQ(options.status, 204);
  EXPECT_EQ(options.header("allow"), "GET, HEAD, OPTIONS");
  const Reply refused = client.ask(request("TRACE", "/echo"));
  EXPECT_EQ(refused.verdict(), "405 method_not_allowed");
  EXPECT_EQ(refused.header("allow"), "POST, OPTIONS");
  EXPECT_EQ(client.ask(request("OPTIONS", "*")).status, 204);
  EXPECT_EQ(client.ask(request("OPTIONS", "/missing")).status, 404);
}

TEST_P(Protocol, EveryFormOfTargetIsUnderstood) {
  Server server = embed();
  server.get("/{rest...}", describe_request);
  const Address address = start(server);
  Client client(address);
  EXPECT_EQ(client.get("/a%20b//..c?d=/?").body, "localhost /a%20b//..c d=/?");
  EXPECT_EQ(client.get("http://other:81/a?b").body, "other:81 /a b");
  EXPECT_EQ(client.get("HTTPS://[::1]?b").body, "[::1] / b");
  EXPECT_EQ(client.ask("GET http://other/a HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").body, "other /a ");
  for (const char* target :
       {"*", "a", "a:80", "ftp://a/", "http:/a", "http://", "http://u@a/", "/a#b", "/%zz", "/%"}) {
    EXPECT_EQ(refusal_of(address, request("GET", target)), "400 bad_target") << target;
  }
  EXPECT_EQ(refusal_of(address, request("CONNECT", "localhost:1")), "501 method_not_implemented");
}

TEST_P(Protocol, ThereIsExactlyOneValidHost) {
  const Serving server = serve();
  const auto with = [](const std::string& lines) { return "GET /hello HTTP/1.1\r\n" + lines + "\r\n"; };
  Client client(server.address());
  for (const std::string host : {"a", "a.example:8080", "10.0.0.1.example", "[::1]:80", "a_b:", ""}) {
    EXPECT_EQ(client.ask(with("hOsT: \t" + host + " \r\n")).status, 200) << host;
  }
  for (const std::string host :
       {"a b", "a,b", "a/b", "u@a", "a:x", "a:-1", "a:65536", "[::1", "[a]", "a\r\nHost: a"}) {
    EXPECT_EQ(refusal_of(server.address(), with("Host: " + host + "\r\n")), "400 bad_host") << host;
  }
  EXPECT_EQ(refusal_of(server.address(), with("")), "400 bad_host");
}

TEST_P(Protocol, EveryReplyHasTheDate) {
  const Serving server = serve();
  for (const std::string& bytes :
       {request("GET", "/hello"), request("GET", "/stream?n=0"), request("GET", "?")}) {
    const std::time_t before = std::time(nullptr);
    const std::string date = sent(server.address(), bytes).read_reply().header("date");
    std::tm parts{};
    ASSERT_EQ(strptime(date.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &parts), date.c_str() + 29) << date;
    EXPECT_GE(timegm(&parts), before);
    EXPECT_LE(timegm(&parts), std::time(nullptr));
  }
}

TEST_P(Protocol, AHandlersTextCannotAddAHeaderOrEndTheHead) {
  Server server = embed();
  const auto add = [&server](const char* path, Response (*make)(const std::string&)) {
    server.get(path, [make](const Request& request) { return make(*request.query("text")); });
  };
  add("/value", [](const std::string& said) { return Response().set_header("X", said); });
  add("/name", [](const std::string& said) { return Response().add_header(said, "x"); });
  add("/type", [](const std::string& said) { return bytes("", said); });
  add("/path", [](const std::string& said) { return Response().set_cookie("c", "", {.path = said}); });
  add("/cookie", [](const std::string& said) { return Response().set_cookie("c", said); });
  add("/redirect", [](const std::string& said) { return redirect(said); });
  Client client(start(server));
  for (const std::string said :
       {"a%0D%0AEvil:1", "a%0AEvil:1", "a%0DEvil:1", "a%0D%0A%0D%0AEvil", "a%00Evil"}) {
    for (const char* path : {"/value", "/name", "/type", "/path"}) {
      EXPECT_EQ(client.get(path + ("?text=" + said)).verdict(), "500 handler_failed") << path << said;
    }
    EXPECT_THAT(client.get("/cookie?text=" + said).header("set-cookie"), StartsWith("c=" + said + ";"));
    EXPECT_EQ(client.get("/redirect?text=" + said).header("location"), said);
  }
}

TEST_P(Protocol, AHandlerCannotMisframeItsReply) {
  Server server = embed();
  server.get("/{status}", [](const Request& request) {
    return text("body", request.param<int>("status"))
        .set_header("Content-Length", "1")
        .set_header("transfer-encoding", "chunked")
        .set_header("Connection", request.query("connection").value_or("upgrade"));
  });
  Client client(start(server));
  EXPECT_EQ(client.get("/200").body, "body");
  EXPECT_THAT(client.get("/204").head, Not(HasSubstr("Content-Length")));
  EXPECT_EQ(client.get("/304").status, 304);
  EXPECT_EQ(client.get("/101").verdict(), "500 handler_failed");
  client.send(request("GET", "/200?connection=close"));
  EXPECT_EQ(last_verdict(client), "200");
}

}  // namespace
}  // namespace spillway::test
