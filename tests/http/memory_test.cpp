#include <atomic>

#include <spillway/executor.hpp>
#include <spillway/json.hpp>

#include "http/watch.hpp"

namespace spillway::test {
namespace {

using Memory = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Memory);

std::vector<Client> unfinished_uploads(const Address& address, std::size_t count, std::size_t length) {
  std::vector<Client> clients;
  while (clients.size() < count) {
    clients.push_back(sent(address, upload_head(length) + std::string(length - 1, 'x')));
  }
  return clients;
}

Handler makes(std::size_t size) {
  return [size](const Request&) { return bytes(std::string(size, 'x')); };
}

Response size_of_body(const Request& request) { return json(request.body().size()); }

bool buffers(const Server& server, double least) {
  return eventually([&] { return metric(server.admin_port(), buffered_bytes) >= least; });
}

TEST_P(Memory, MemoryFollowsWhatWasReceivedAndNotWhatWasDeclared) {
  const Serving server = serve();
  const Footprint footprint(server);
  std::vector<Client> clients;
  while (clients.size() < 60) {
    const std::string opening = clients.size() % 2 == 0 ? upload_head(8 * mib) : chunked("800000\r\n");
    clients.push_back(sent(server.address(), opening + std::string(5000, 'x')));
  }
  EXPECT_TRUE(eventually([&] { return server.metric(buffered_bytes) >= 60 * 5000; }));
  EXPECT_LE(server.metric(buffered_bytes), 60 * 4 * 5000);
  footprint.expect_peak_growth_within(0);
}

TEST_P(Memory, UploadsStayWithinTheBudgetAndSmallRequestsGoOn) {
  const Serving server = serve({"--max-buffered-bytes", std::to_string(8 * mib)});
  const Footprint footprint(server);
  {
    const Witness witness(server.address());
    const std::string all_but_a_byte = upload_head(mib) + std::string(mib - 1, 'x');
    std::vector<Client> clients;
    while (clients.size() < 40) clients.push_back(sent(server.address(), all_but_a_byte));
    EXPECT_TRUE(eventually([&] { return std::ranges::count_if(clients, &Client::has_news) >= 32; }));
    EXPECT_LE(server.metric(buffered_bytes), 8 * mib);
    std::map<std::string, int> verdicts;
    for (Client& client : clients) ++verdicts[client.ask(client.has_news() ? "" : "x").verdict()];
    EXPECT_THAT(verdicts, testing::ElementsAre(testing::Key("200"), testing::Key("503 out_of_memory")));
  }
  footprint.expect_peak_growth_within(16 * mib);
  footprint.expect_return();
}

TEST_P(Memory, ABodyThatFitsTheBudgetIsTakenHoweverItIsFramed) {
  const Serving server = serve({"--max-buffered-bytes", "1500000"});
  Client client(server.address());
  const std::string chunks = repeated("1000\r\n" + std::string(4096, 'x') + "\r\n", 340);
  EXPECT_EQ(client.ask(chunked(chunks + "0\r\n\r\n")).body.size(), 340 * 4096);
  EXPECT_EQ(client.ask(upload(1'500'000)).body.size(), 1'500'000);
  const std::string cookie = "Cookie: a=" + std::string(2500, 'x') + "\r\n";
  EXPECT_EQ(client.ask(upload_head(1'500'000, cookie) + std::string(1'500'000, 'x')).status, 200);
}

TEST_P(Memory, ABodyThatCanNeverFitIsTooLarge) {
  const Serving server = serve({"--max-buffered-bytes", "100000"});
  EXPECT_EQ(refusal_of(server.address(), upload_head(100'001)), "413 body_too_large");
  EXPECT_EQ(refusal_of(server.address(), chunked("186a1\r\n" + std::string(100'001, 'x'))),
            "413 body_too_large");
}

TEST_P(Memory, UnfinishedUploadsGiveWayToPromptClients) {
  Server server = embed({.admin_listen = "127.0.0.1:0", .io_threads = 2, .max_buffered_bytes = 4 * mib});
  server.post("/echo", size_of_body);
  server.get("/", makes(5000));
  const Address address = start(server);
  std::vector<Client> stalled = unfinished_uploads(address, 4, mib);
  ASSERT_TRUE(buffers(server, 4 * mib));

  EXPECT_EQ(
      Client(address).ask(request("GET", "/", {}, "Cookie: a=" + std::string(2500, 'x') + "\r\n")).status,
      200);
  EXPECT_EQ(std::ranges::count_if(stalled, &Client::has_news), 0);
  EXPECT_EQ(Client(address).ask(upload(mib)).body, std::to_string(mib));
  EXPECT_EQ(Client(address).ask(chunked("10000\r\n" + std::string(64 * kib, 'x') + "\r\n0\r\n\r\n")).status,
            200);

  std::map<std::string, int> verdicts;
  for (Client& client : stalled) ++verdicts[client.ask(client.has_news() ? "" : "x").verdict()];
  EXPECT_GE(verdicts["503 out_of_memory"], 1);
  EXPECT_GE(verdicts["200"], 1) << "more were cut off than had to be";
}

TEST_P(Memory, OneThatHoldsMuchIsCutOffBeforeOneThatHoldsLittle) {
  Server server = embed({.admin_listen = "127.0.0.1:0", .io_threads = 1, .max_buffered_bytes = 2 * mib});
  server.post("/echo", size_of_body);
  const Address address = start(server);
  std::vector<Client> small = unfinished_uploads(address, 3, 100 * kib);
  std::vector<Client> large = unfinished_uploads(address, 1, 1700 * kib);
  ASSERT_TRUE(buffers(server, 2000 * kib));
  let_pass(700ms);  // so that all have been seen to stall
  EXPECT_EQ(Client(address).ask(upload(mib)).status, 200);
  EXPECT_EQ(last_verdict(large[0]), "503 out_of_memory");
  for (Client& client : small) EXPECT_EQ(client.ask("x").status, 200);
}

TEST_P(Memory, AReplyIsNeverReplacedAndItsStalledReaderGivesWay) {
  Server server = embed({.max_buffered_bytes = unswallowable + mib});
  server.get("/handler", makes(unswallowable));
  server.get("/check", makes(0));
  server.before_queue([](const Request& request) {
    return request.path() == "/check" ? std::optional(makes(unswallowable)(request)) : std::nullopt;
  });
  server.post("/echo", size_of_body);
  const Address address = start(server);
  for (const char* holder : {"/handler", "/check"}) {
    Client unread = sent(narrow(address), request("GET", holder));
    ASSERT_EQ(unread.read_head().status, 200);
    for (const char* target : {"/handler", "/check"}) {
      EXPECT_EQ(get(address, target).body.size(), unswallowable) << holder << target;
    }
    EXPECT_EQ(Client(address).ask(upload(2 * mib)).status, 200) << holder;
    EXPECT_TRUE(is_reset(unread));
  }
}

TEST_P(Memory, AReplyLargerThanTheBudgetWaitsForItsReaderWhileNobodyElseDoes) {
  Server server = embed({.max_buffered_bytes = mib});
  server.get("/", makes(unswallowable));
  Client client = sent(narrow(start(server)), request("GET", "/"));
  let_pass(1s);
  EXPECT_EQ(client.read_reply().body.size(), unswallowable);
}

TEST_P(Memory, RepliesThatAreNeverReadHoldBackTheirRouteAndNoOther) {
  constexpr std::size_t workers = 2;
  Server server = embed({.admin_listen = "127.0.0.1:0",
                         .pool = {.max = workers, .queue_timeout = 0s},
                         .pools = {{"other", {}}},
                         .max_buffered_bytes = 2 * unswallowable});
  server.get("/large", makes(unswallowable));
  server.get("/small", makes(5000), {.pool = "other"});
  const Address address = start(server);
  std::vector<Client> clients;
  while (clients.size() < 8) clients.push_back(sent(narrow(address), request("GET", "/large")));
  double most = 0;
  EXPECT_TRUE(eventually([&] {
    most = std::max(most, metric(server.admin_port(), buffered_bytes).value());
    EXPECT_EQ(get(address, "/small").status, 200);
    return server.pool().stats().tasks[Outcome::completed] == clients.size();
  }));
  EXPECT_LE(most, (2 + workers) * unswallowable + mib);
  vanish_all(clients);
}

TEST_P(Memory, PromptUploadsThatTogetherDoNotFitDoNotWaitForEachOther) {
  const Serving server = serve({"--max-buffered-bytes", std::to_string(4 * mib)});
  std::atomic<int> served = 0;
  {
    std::vector<std::jthread> clients;
    while (clients.size() < 8) {
      clients.emplace_back([&] {
        const std::string verdict = Client(server.address()).ask(upload(3 * mib)).verdict();
        EXPECT_THAT(verdict, testing::AnyOf("200", "503 out_of_memory"));
        served += verdict == "200" ? 1 : 0;
      });
    }
  }
  EXPECT_GE(served, 1);
  EXPECT_TRUE(reaches(server, buffered_bytes, 0));
}

TEST_P(Memory, ParsedJsonIsChargedAndMayOverdraw) {
  Server server = embed({.admin_listen = "127.0.0.1:0", .max_buffered_bytes = mib});
  server.post("/", [&server](const Request& request) {
    const nlohmann::json parsed = parse_json(request.body());
    return json(metric(server.admin_port(), buffered_bytes).value());
  });
  const Reply reply = Client(start(server)).ask(request("POST", "/", "[" + repeated("{},", 100'000) + "{}]"));
  ASSERT_EQ(reply.status, 200);
  EXPECT_GT(reply.json(), 5 * mib);
  EXPECT_TRUE(eventually([&] { return metric(server.admin_port(), buffered_bytes) == 0; }));
}

TEST(RefusingJson, CostsLittleMoreThanTheBody) {
  constexpr std::size_t size = 8'000'000;
  const std::string text(size, 'a');
  const std::vector<std::string> bodies{std::string(size, '\n') + "x",
                                        std::string(size, '\n') + "{}",
                                        '"' + text,
                                        '"' + repeated("\\n", size / 2) + '\x01',
                                        "{\"" + text + "\"x",
                                        std::string(size, '1'),
                                        "[" + repeated("{},", size / 3)};
  const Serving server;
  const Footprint footprint(server);
  for (const std::string& body : bodies) {
    EXPECT_THAT(Client(server.address()).ask(request("POST", "/items", body)).status,
                testing::AnyOf(400, 413));
  }
  footprint.expect_peak_growth_within(size);
}

}  // namespace
}  // namespace spillway::test
