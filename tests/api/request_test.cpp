#include "api/colour.hpp"
#include "api/service.hpp"

namespace spillway::test {
namespace {

constexpr std::string_view as_form = "Content-Type: application/x-www-form-urlencoded; charset=UTF-8\r\n";

template <class Value>
Response shows_query(const Request& request) {
  return json(request.query<Value>("n"));
}

TEST(Request, DescribesItself) {
  Service server;
  server.put("/things/{id}", [](const Request& request) {
    return json({name_of(request.method()), request.path(), request.query_string(), request.route(),
                 request.body(), request.peer(), request.headers().size(),
                 request.queued_at() <= request.started_at() && request.started_at() < request.deadline()});
  });
  EXPECT_EQ(server.ask("PUT", "/things/a%20b?x=%31", "hi").body,
            R"(["PUT","/things/a%20b","x=%31","/things/{id}","hi","127.0.0.1",2,true])");
}

TEST(Request, ABadNumberIsA400ThatNamesIt) {
  Service server;
  server.get("/", shows_query<int>);
  EXPECT_EQ(server.fetch("/?a=b&n=-12").body, "-12");
  EXPECT_EQ(server.fetch("/?%6E=%37").body, "7");
  for (const char* target :
       {"/", "/?n", "/?n=", "/?n=1.5", "/?n=12x", "/?n=+1", "/?n=2147483648", "/?n=1&n=1"}) {
    EXPECT_EQ(body_or_field(server.fetch(target)), "400 n") << target;
  }
  const Reply missing = server.fetch("/");
  EXPECT_EQ(missing.verdict(), "400 bad_parameter");
  EXPECT_THAT(detail_of(missing),
              StartsWith("the query parameter 'n' is missing: it must be a whole number"));
  EXPECT_EQ(server.pool().stats().tasks[Outcome::failed], 0);
}

TEST(Request, ReadsEachKindOfValue) {
  Service server;
  server.get("/count", shows_query<unsigned>);
  server.get("/real", shows_query<double>);
  server.get("/switch", shows_query<bool>);
  server.get("/text", shows_query<std::string>);
  server.get("/digit", shows_query<Between<1, 9>>);
  server.get("/colour", shows_query<Colour>);
  const std::vector<std::pair<std::string, std::string>> answers{
      {"/count?n=3", "3"},      {"/count?n=-1", "400 n"},     {"/real?n=2.5e1", "25.0"},
      {"/real?n=nan", "400 n"}, {"/real?n=1e999", "400 n"},   {"/switch?n=on", "true"},
      {"/switch?n=0", "false"}, {"/switch?n=maybe", "400 n"}, {"/text?n=a+b%26=c", R"("a b&=c")"},
      {"/digit?n=9", "9"},      {"/digit?n=0", "400 n"},      {"/digit?n=10", "400 n"},
      {"/colour?n=green", "1"}, {"/colour?n=1", "400 n"}};
  for (const auto& [target, answer] : answers) {
    EXPECT_EQ(body_or_field(server.fetch(target)), answer) << target;
  }
  EXPECT_THAT(detail_of(server.fetch("/colour?n=blue")), HasSubstr("must be one of: red, green"));
}

TEST(Request, AValueThatMayBeMissingMustStillBeWellFormed) {
  Service server;
  server.get("/default", [](const Request& request) { return json(request.query<Between<1, 9>>("n", 5)); });
  server.get("/optional", [](const Request& request) {
    return json(request.query<std::optional<int>>("n").value_or(-1));
  });
  EXPECT_EQ(server.fetch("/default").body, "5");
  EXPECT_EQ(server.fetch("/optional").body, "-1");
  for (const std::string path : {"/default", "/optional"}) {
    EXPECT_EQ(server.fetch(path + "?n=2").body, "2");
    EXPECT_EQ(body_or_field(server.fetch(path + "?n=two")), "400 n");
  }
}

TEST(Request, ANameMayHaveSeveralValues) {
  Service server;
  server.post("/", [](const Request& request) {
    return json({request.queries("tag"), request.query("tag").value_or("none"), request.forms("tag")});
  });
  EXPECT_EQ(server.ask("POST", "/?tag=a&x=1&tag=b", "tag=c&tag=d", as_form).body,
            R"([["a","b"],"a",["c","d"]])");
  EXPECT_EQ(server.ask("POST", "/").body, R"([[],"none",[]])");
}

TEST(Request, ReadsPathFormAndHeaderValues) {
  Service server;
  server.post("/{id}", [](const Request& request) {
    return json(
        {request.param<int>("id"), request.form<std::string>("name"), request.header<int>("X-Version", 1)});
  });
  const std::string form(as_form);
  EXPECT_EQ(server.ask("POST", "/7", "name=Zo%C3%AB+B", form).body, R"([7,"Zoë B",1])");
  EXPECT_EQ(server.ask("POST", "/7", "name=", form + "x-version: 2\r\n").body, R"([7,"",2])");
  EXPECT_EQ(body_or_field(server.ask("POST", "/seven", "name=a", form)), "400 id");
  EXPECT_EQ(body_or_field(server.ask("POST", "/7", "nome=a", form)), "400 name");
  EXPECT_EQ(body_or_field(server.ask("POST", "/7", "name=100%", form)), "400 name");
  EXPECT_EQ(body_or_field(server.ask("POST", "/7", "name=a", form + "X-Version: new\r\n")), "400 X-Version");
  EXPECT_EQ(server.ask("POST", "/7", "{}", "Content-Type: application/json\r\n").verdict(),
            "415 unsupported_media_type");
}

TEST(Request, AParameterThatTheRouteLacksIsTheProgrammersFault) {
  Service server;
  server.get("/{id}", [](const Request& request) { return json(request.param<int>("di")); });
  EXPECT_EQ(server.fetch("/1").verdict(), "500 handler_failed");
}

TEST(Request, ACookieComesBackAsItWasSet) {
  const std::string awkward = "a b;c=\"d\",100%\r\né+";
  Service server;
  server.get("/set", [&](const Request&) { return Response().set_cookie("note", awkward); });
  server.get("/read", [](const Request& request) { return text(request.cookie("note").value_or("none")); });
  server.get("/number", [](const Request& request) { return json(request.cookie<int>("note")); });
  const std::string set = server.fetch("/set").header("set-cookie");
  EXPECT_EQ(server.fetch("/read", "Cookie: a=1; " + set.substr(0, set.find(';')) + "; note=2\r\n").body,
            awkward);
  EXPECT_EQ(server.fetch("/read", "Cookie: a=1\r\nCookie: note=50%\r\n").body, "50%");
  EXPECT_EQ(server.fetch("/read", "Cookie: notes=1\r\n").body, "none");
  EXPECT_EQ(body_or_field(server.fetch("/number", "Cookie: note=x\r\n")), "400 note");
}

TEST(Request, TheStopTokenIsSetWhenTheClientLeaves) {
  std::atomic<bool> has_started = false;
  std::atomic<bool> was_stopped = false;
  Service server;
  server.get("/", [&](const Request& request) {
    has_started = true;
    was_stopped = !this_thread::sleep_for(patience, request.stop_token());
    return Response();
  });
  Client client = server.begin("/");
  ASSERT_TRUE(eventually([&] { return has_started.load(); }));
  client.vanish();
  EXPECT_TRUE(eventually([&] { return was_stopped.load(); }));
}

}  // namespace
}  // namespace spillway::test
