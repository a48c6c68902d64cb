#include <prometheus/counter.h>
#include <prometheus/registry.h>

#include <csignal>
#include <future>

#include <spillway/configure.hpp>
#include <spillway/metrics.hpp>
#include <spillway/worker_local.hpp>

#include "api/service.hpp"
#include "support/process.hpp"

namespace spillway::test {
namespace {

TEST(Lifecycle, ServersInOneProcessShareNothing) {
  Service first;
  Service second;
  first.get("/", says("first"));
  second.get("/", says("second"));
  EXPECT_EQ(first.fetch("/").body, "first");
  EXPECT_EQ(second.fetch("/").body, "second");
  EXPECT_EQ(first.url(), "http://127.0.0.1:" + std::to_string(first.port()));
  EXPECT_TRUE(first.stop());
  EXPECT_TRUE(first.stop());
  EXPECT_EQ(second.fetch("/").body, "second");
  EXPECT_EQ(metric(second.admin_port(), R"(spillway_pool_submitted_total{pool="default"})"), 2);
}

TEST(Lifecycle, StoppingFinishesWhatWasAccepted) {
  std::atomic<bool> may_finish = false;
  Server server({.listen = "127.0.0.1:0", .admin_listen = "127.0.0.1:0"});
  server.get("/", [&](const Request&) { return json(eventually([&] { return may_finish.load(); })); });
  server.start();
  Client client(server.port());
  client.send(request("GET", "/"));
  ASSERT_TRUE(eventually([&] { return server.pool().stats().active == 1; }));
  std::future stopped = std::async(std::launch::async, [&server] { return server.stop(); });
  EXPECT_TRUE(eventually([&] { return get(server.admin_port(), "/readyz").status == 503; }));
  may_finish = true;
  EXPECT_EQ(client.read_reply().body, "true");
  client.close();
  EXPECT_TRUE(stopped.get());
}

TEST(Lifecycle, AHandlerMayStopItsOwnServer) {
  Server server({.listen = "127.0.0.1:0"});
  server.get("/", [&server](const Request&) { return json(server.stop()); });
  server.start();
  EXPECT_EQ(get(server.port(), "/").body, "false");
  EXPECT_TRUE(server.stop());
}

TEST(Lifecycle, AnotherThreadMayStopARunThatIsStillStarting) {
  Server server({.listen = "127.0.0.1:0"});
  const std::future running = std::async(std::launch::async, [&server] { server.run(); });
  EXPECT_TRUE(server.stop());
  EXPECT_EQ(running.wait_for(patience), std::future_status::ready);
}

TEST(Lifecycle, ARunThatCannotStartLeavesSignalsAlone) {
  Server first({.listen = "127.0.0.1:0"});
  first.start();
  Server late({.listen = "127.0.0.1:" + std::to_string(first.port())});
  std::signal(SIGTERM, SIG_DFL);
  EXPECT_THROW(late.run(), std::runtime_error);
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
}

TEST(Lifecycle, MisuseIsRefusedWithItsCause) {
  EXPECT_THAT([] { Server({.pool = {.core = 4, .max = 2}}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("max")));
  Server server({.listen = "127.0.0.1:0"});
  EXPECT_THROW(std::ignore = server.port(), std::logic_error);
  server.start();
  EXPECT_THAT([&] { return server.admin_port(); },
              ThrowsMessage<std::logic_error>(HasSubstr("admin_listen")));
  EXPECT_THROW(server.get("/", says("")), std::logic_error);
  EXPECT_THROW(server.start(), std::logic_error);

  const std::string taken = "127.0.0.1:" + std::to_string(server.port());
  Server late({.listen = taken});
  EXPECT_THAT([&] { late.start(); }, ThrowsMessage<std::runtime_error>(HasSubstr(taken)));
}

TEST(Lifecycle, NamingSomeOfAPoolsOptionsKeepsTheServersTimeouts) {
  Server server({.pool = {.max = 2}});
  EXPECT_EQ(server.pool().stats().settings.request_timeout, 30s);
}

TEST(Lifecycle, NothingRunsWhileTheApplicationIsNotReady) {
  Service server;
  server.get("/", says("loaded"));
  server.set_ready(false);
  const Reply early = server.fetch("/");
  EXPECT_EQ(early.verdict(), "503 not_ready");
  EXPECT_NE(early.header("retry-after"), "");
  EXPECT_EQ(server.admin("/readyz").status, 503);
  EXPECT_EQ(server.admin("/healthz").status, 200);
  server.set_ready(true);
  EXPECT_EQ(server.fetch("/").body, "loaded");
  EXPECT_EQ(server.admin("/readyz").status, 200);
}

TEST(Configure, AFlagBeatsTheFileWhichBeatsTheProgramsDefaults) {
  const TemporaryFolder folder;
  const std::string file = folder.write("app.toml", "max = 5\nqueue = 6\nmodel = 'large'\nwarm-up = '1s'\n");
  const std::array arguments{"app", "--config", file.c_str(), "--max=7", "--warm-up", "2s"};
  std::string model = "small";
  Duration warm_up{};
  const ServerOptions options = configure(
      arguments.size(), arguments.data(), {.pool = {.core = 1, .queue = 2}, .cors = {.origins = {"*"}}},
      {.settings = {setting("model", model, ""), setting("warm-up", warm_up, "")}});
  EXPECT_EQ(options.pool.core, 1);
  EXPECT_EQ(options.pool.queue, 6);
  EXPECT_EQ(options.pool.max, 7);
  EXPECT_EQ(options.cors.origins.size(), 1);
  EXPECT_EQ(options.admin_listen, "");
  EXPECT_EQ(model, "large");
  EXPECT_EQ(warm_up, 2s);
}

// Can be neither copied nor moved, and counts its kind.
struct Context {
  explicit Context(std::atomic<int>& count) : alive(count) { ++alive; }
  Context(const Context&) = delete;
  ~Context() { --alive; }

  std::atomic<int>& alive;
  std::string maker = this_thread::name();
};

TEST(WorkerState, EachWorkerHasItsOwnUntilItEnds) {
  std::atomic<int> alive = 0;
  const WorkerLocal<Context> context([&alive] { return Context(alive); });
  {
    Service server({.pool = {.max = 3}});
    server.get("/", [&](const Request&) {
      const bool is_own = context->maker == this_thread::name();
      return json(is_own && eventually([&] { return alive == 3; }));
    });
    std::vector<Client> clients;
    std::generate_n(std::back_inserter(clients), 12, [&] { return server.begin("/"); });
    for (Client& client : clients) EXPECT_EQ(client.read_reply().body, "true");
    EXPECT_EQ(alive, 3);
  }
  EXPECT_EQ(alive, 0);
}

TEST(WorkerState, AFailureToMakeItIsTriedAgainAndTwoAreKeptApart) {
  int attempts = 0;
  const WorkerLocal<int> flaky(
      [&attempts] { return ++attempts == 1 ? throw std::runtime_error("") : attempts; });
  const WorkerLocal<int> other;
  EXPECT_THROW(flaky.get(), std::runtime_error);
  EXPECT_EQ(*flaky, 2);
  EXPECT_EQ(*other, 0);
  EXPECT_EQ(*flaky, 2);
}

TEST(OwnMetrics, ADownstreamIsCountedAndItsTimeoutIsA504) {
  Service server;
  Downstream& gpu = server.add_downstream({.name = "gpu", .capacity = 1, .timeout = 5ms});
  EXPECT_THROW(server.add_downstream({.name = "gpu"}), std::invalid_argument);
  EXPECT_THROW(server.add_downstream({.name = "a\"b"}), std::invalid_argument);
  server.get("/", [&gpu](const Request& request) {
    const Downstream::Place place = gpu.acquire(request.stop_token());
    return Response();
  });
  EXPECT_EQ(server.fetch("/").status, 204);
  const Downstream::Place only_place = gpu.acquire();
  EXPECT_EQ(server.fetch("/").verdict(), "504 downstream_timeout");
  EXPECT_EQ(metric(server.admin_port(), R"(spillway_downstream_in_use{downstream="gpu"})"), 1);
  EXPECT_EQ(metric(server.admin_port(), R"(spillway_downstream_timeouts_total{downstream="gpu"})"), 1);
}

TEST(OwnMetrics, ARegistryAppearsBesideOurs) {
  const auto registry = std::make_shared<prometheus::Registry>();
  auto& sold = prometheus::BuildCounter().Name("shop_sold_total").Register(*registry).Add({{"item", "tea"}});
  Service server;
  add_metrics(server, registry);
  sold.Increment(3);
  EXPECT_THAT(server.admin("/metrics").body, testing::AllOf(HasSubstr("\nshop_sold_total{item=\"tea\"} 3\n"),
                                                            HasSubstr("\nspillway_pool_workers{")));
}

}  // namespace
}  // namespace spillway::test
