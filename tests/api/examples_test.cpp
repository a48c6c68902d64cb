#include "api/service.hpp"
#include "support/program.hpp"

namespace spillway::test {
namespace {

// A program from examples/, once it is ready.
class Example : public Serving {
 public:
  explicit Example(const std::string& name, const Launch& launch = {})
      : Serving({EXAMPLE_PREFIX + name}, {}, launch) {
    EXPECT_TRUE(eventually([this] { return admin("/readyz").status == 200; })) << process().errors();
  }

  [[nodiscard]] Client connect() const { return Client(address()); }
};

TEST(Examples, PoolPrintsItsAnswer) {
  Process pool({EXAMPLE_PREFIX "pool"});
  EXPECT_EQ(pool.wait(), 0);
  EXPECT_EQ(pool.output(), "42\n");
}

TEST(Examples, NotesKeepsWhatItIsGiven) {
  const Example notes("notes");
  Client client = notes.connect();
  const std::string note = R"({"text":"it's \u0000 milk"})";
  const Reply made = client.ask(request("POST", "/notes", note));
  EXPECT_EQ(made.status, 201);
  EXPECT_EQ(client.get(made.header("location")).body, note);
  EXPECT_EQ(client.get("/notes/2").verdict(), "404 no_such_note");
  EXPECT_EQ(body_or_field(client.get("/notes/two")), "400 id");
  EXPECT_EQ(body_or_field(client.ask(request("POST", "/notes", R"({"text":7})"))), "400 text");
}

TEST(Examples, NotesShowsItsDatabaseLimitOnTheAdminPort) {
  const Example notes("notes", {.environment = {"SPILLWAY_LATENCY=1m"}});
  std::vector<Client> clients;
  while (clients.size() < 16) clients.push_back(notes.begin("/notes/1"));
  const auto figure = [&notes](const std::string& name) {
    return notes.metric("spillway_downstream_" + name + R"({downstream="db"})");
  };
  EXPECT_TRUE(eventually(
      [&] { return figure("in_use") == 4 && (figure("waiters") > 0 || figure("timeouts_total") > 0); }));
  EXPECT_THAT(notes.admin("/live").body, HasSubstr(R"("db")"));
  for (Client& client : clients) client.vanish();
}

TEST(Examples, TheTourDoesWhatTheReferenceSays) {
  const Example tour("tour", {.environment = {"SPILLWAY_SIDES=2"}});
  Client client = tour.connect();
  EXPECT_EQ(client.get("/users/7/files/a/b.txt").body, R"({"id":7,"path":"a/b.txt","limit":100})");
  EXPECT_EQ(client.ask(request("POST", "/report")).body, "item,count\n");
  const Reply themed = client.ask(
      request("POST", "/theme", "theme=dark", "Content-Type: application/x-www-form-urlencoded\r\n"));
  EXPECT_THAT(themed.header("set-cookie"), StartsWith("theme=dark; Max-Age=86400"));
  EXPECT_THAT(client.get("/countdown").body, testing::EndsWith("event: tick\ndata: 1\n\n"));

  const std::string order = request("POST", "/orders", R"({"item":"tea","count":60})");
  EXPECT_EQ(client.ask(order).json().at("left"), 40);
  EXPECT_EQ(client.ask(order).body, R"({"error":"sold_out","message":"there is not enough tea"})");

  EXPECT_EQ(client.get("/account").status, 403);
  const Reply account = client.ask(request("GET", "/account", {}, "X-Tenant: acme\r\n"));
  EXPECT_EQ(account.body, "acme");
  EXPECT_EQ(account.header("cache-control"), "no-store");

  EXPECT_THAT(client.get("/roll").body, testing::AnyOf("1", "2"));
  EXPECT_EQ(tour.metric("dice_rolls_total"), 1);
  EXPECT_THAT(tour.admin("/live").body, HasSubstr("dice_rolls_total"));
}

}  // namespace
}  // namespace spillway::test
