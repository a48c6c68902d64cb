#include "api/service.hpp"

namespace spillway::test {
namespace {

Reply as_received(const Response& response) {
  Service server;
  server.get("/", [&response](const Request&) { return response; });
  return server.fetch("/");
}

std::string summary_of(const Response& response) {
  const Reply reply = as_received(response);
  return std::to_string(reply.status) + "|" + reply.header("content-type") + "|" + reply.body;
}

TEST(Replies, EachKindHasItsStatusAndType) {
  EXPECT_EQ(summary_of(text("made", 201)), "201|text/plain; charset=utf-8|made");
  EXPECT_EQ(summary_of(html("<p>")), "200|text/html; charset=utf-8|<p>");
  EXPECT_EQ(summary_of(json({{"b", "\xFF"}, {"a", 1}})), "200|application/json|{\"b\":\"\uFFFD\",\"a\":1}");
  EXPECT_EQ(summary_of(json_text("[]", 202)), "202|application/json|[]");
  EXPECT_EQ(summary_of(bytes({'\0', 'a'})), "200|application/octet-stream|" + std::string({'\0', 'a'}));
  EXPECT_EQ(summary_of(bytes("a,b", "text/csv")), "200|text/csv|a,b");
  EXPECT_EQ(summary_of(text("x").set_header("content-type", "text/css")), "200|text/css|x");
  EXPECT_EQ(summary_of(Response()), "204||");
}

TEST(Replies, AProblemFollowsRfc9457) {
  EXPECT_EQ(summary_of(problem({409, "sold_out", "no \"tea\"", "item"})),
            R"(409|application/problem+json|{"type":"about:blank","title":"Conflict","status":409,)"
            R"("reason":"sold_out","detail":"no \"tea\"","field":"item"})");
}

TEST(Replies, ARedirectKeepsAnyTextInsideItsHeader) {
  const Reply reply = as_received(redirect("/é?a=%20 b\r\nX-Extra: 1"));
  EXPECT_EQ(reply.status, 303);
  EXPECT_EQ(reply.header("location"), "/%C3%A9?a=%20%20b%0D%0AX-Extra:%201");
  EXPECT_EQ(as_received(redirect("https://example.org/", 308)).status, 308);
}

TEST(Replies, SettingAHeaderReplacesAndAddingOneDoesNot) {
  const Reply reply = as_received(
      Response().set_header("A", "1").set_header("a", "2").add_header("B", "1").add_header("B", "2"));
  EXPECT_EQ(reply.headers.count("a"), 1);
  EXPECT_EQ(reply.header("a"), "2");
  EXPECT_EQ(reply.headers.count("b"), 2);
}

TEST(Replies, AChainOfSettersDoesNotCopyTheBody) {
  std::string body(1000, 'x');
  const void* const bytes = body.data();
  const Response response = text(std::move(body)).set_status(201).set_header("A", "1").set_cookie("b", "2");
  EXPECT_EQ(response.body().data(), bytes);
}

TEST(Replies, ABorrowedBodyIsCopiedOnlyToBeChanged) {
  const std::string lasting(5000, 'x');
  Response response = borrowed_bytes(lasting, "text/csv");
  EXPECT_EQ(std::as_const(response).body().data(), lasting.data());
  EXPECT_EQ(summary_of(response), "200|text/csv|" + lasting);
  response.body() += '!';
  EXPECT_EQ(summary_of(response), "200|text/csv|" + lasting + '!');
}

TEST(Replies, FramingIsTheServersAlone) {
  Service server;
  server.get("/", [](const Request&) {
    return text("four").set_header("Content-Length", "1").set_header("Transfer-Encoding", "chunked");
  });
  server.get("/empty", [](const Request&) { return text("ignored", 204); });
  server.get("/last", [](const Request&) { return text("bye").set_header("Connection", "close"); });
  Client client = server.connect();
  EXPECT_EQ(client.get("/").body, "four");
  EXPECT_EQ(client.get("/empty").status, 204);
  EXPECT_EQ(client.get("/last").body, "bye");
  EXPECT_TRUE(client.is_closed_next());
}

TEST(Replies, WhatCouldNotBeSentIsRefusedAtOnce) {
  EXPECT_THROW(Response().set_header("A", "1\r\nB: 2"), std::invalid_argument);
  EXPECT_THROW(Response().add_header("A B", "1"), std::invalid_argument);
  EXPECT_THROW(bytes("", "text/plain\n"), std::invalid_argument);
  EXPECT_THROW(Response().set_cookie("a=b", "1"), std::invalid_argument);
  EXPECT_THROW(Response().set_cookie("a", "1", {.path = "/; Secure"}), std::invalid_argument);
  EXPECT_THROW(text("", 100), std::invalid_argument);
  EXPECT_THROW(text("", 600), std::invalid_argument);
}

TEST(Replies, ACookieIsCautiousUnlessToldOtherwise) {
  EXPECT_EQ(as_received(Response().set_cookie("a", "1")).header("set-cookie"),
            "a=1; Path=/; HttpOnly; SameSite=Lax");
  const CookieOptions options{.max_age = 1h,
                              .path = "/app",
                              .domain = "example.org",
                              .http_only = false,
                              .same_site = SameSite::none};
  EXPECT_EQ(as_received(Response().set_cookie("a", "1", options)).header("set-cookie"),
            "a=1; Max-Age=3600; Path=/app; Domain=example.org; Secure; SameSite=None");
}

TEST(Replies, ACookieSetOverHttpsIsSecureUnlessToldOtherwise) {
  Service server({.trusted_proxies = {"127.0.0.1"}});
  server.get("/plain", [](const Request&) { return Response().set_cookie("a", "Secure"); });
  server.get("/raw", [](const Request&) { return Response().add_header("Set-Cookie", "a=1"); });
  server.get("/on", [](const Request&) { return Response().add_header("Set-Cookie", "a=1;secure"); });
  server.get("/off", [](const Request&) { return Response().set_cookie("a", "1", {.secure = false}); });
  const auto cookie = [&server](const char* path) {
    return server.fetch(path, "X-Forwarded-Proto: https\r\n").header("set-cookie");
  };
  EXPECT_EQ(cookie("/plain"), "a=Secure; Path=/; HttpOnly; SameSite=Lax; Secure");
  EXPECT_EQ(cookie("/raw"), "a=1; Secure");
  EXPECT_EQ(cookie("/on"), "a=1;secure");
  EXPECT_EQ(cookie("/off"), "a=1; Path=/; HttpOnly; SameSite=Lax");
}

template <class Body>
constexpr bool can_be_borrowed = requires { borrowed_bytes(std::declval<Body>()); };

TEST(Replies, ATemporaryCannotBeBorrowed) {
  EXPECT_FALSE(can_be_borrowed<std::string>);
  EXPECT_FALSE(can_be_borrowed<const std::string>);
  EXPECT_TRUE(can_be_borrowed<const std::string&>);
  EXPECT_TRUE(can_be_borrowed<std::string_view>);
  EXPECT_TRUE(can_be_borrowed<decltype("literal")>);
}

}  // namespace
}  // namespace spillway::test
