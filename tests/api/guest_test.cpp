// The library is a guest in its user's process. host.cpp is that process.
#include <sys/resource.h>

#include <csignal>

#include <spillway/connection_pool.hpp>

#include "api/service.hpp"
#include "support/program.hpp"
#include "support/tls.hpp"

namespace spillway::test {
namespace {

// It replaces operator new, and may end without joining its threads.
Serving host(const std::string& plot, const std::vector<std::string>& flags = {}) {
  return {{HOST_PROGRAM, plot},
          flags,
          {.environment = {"MALLOC_PERTURB_=165", "ASAN_OPTIONS=alloc_dealloc_mismatch=0",
                           "TSAN_OPTIONS=report_thread_leaks=0"}}};
}

TEST(Guest, AServerThatOutlivesMainStillDrains) {
  const Certificate certificate;
  for (const bool is_secure : {false, true}) {
    std::vector<std::string> flags{"--max", "1", "--drain-timeout", "200ms"};
    if (is_secure)
      flags.insert(flags.end(), {"--tls-cert", certificate.file(), "--tls-key", certificate.key_file()});
    Serving server = host("return", flags);
    Client running = server.submit("/hold");
    EXPECT_EQ(server.begin("/hello", "X-Request-Timeout-Ms: 0\r\n").read_reply().status, 503);
    Client queued = server.begin("/hello");
    EXPECT_EQ(running.read_reply().verdict(), "504 stopped");
    EXPECT_EQ(queued.read_reply().verdict(), "503 shutting_down");
    EXPECT_EQ(server.wait(), 0) << server.process().errors();
  }
}

TEST(Guest, AHandlerMayEndTheProcess) {
  for (const char* plot : {"run", "return"}) {
    Serving server = host(plot);
    const Client other = server.submit("/hold");
    const Client client = server.begin("/exit");
    EXPECT_EQ(server.wait(), 7) << server.process().errors();
  }
}

TEST(Guest, AForkedChildHasItsOwnSignalsAndItsOwnExit) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer's own state does not survive a fork among threads";
#endif
  std::signal(SIGHUP, SIG_DFL);
  const Serving server = host("run");
  for (const int signal : {SIGTERM, SIGHUP, 0}) {
    ASSERT_EQ(server.get("/fork?signal=" + std::to_string(signal)).body, std::to_string(signal));
  }
  EXPECT_EQ(server.admin("/readyz").status, 200);
}

TEST(Guest, TheProcessMayBecomeADaemonBeforeTheStart) {
  Serving server = host("daemon", {"--prestart", "--max", "2"});
  EXPECT_EQ(server.get("/hello").status, 200);
  EXPECT_EQ(server.get("/stop").status, 204);
  EXPECT_EQ(server.wait(), 0);
  EXPECT_THAT(server.process().errors(), testing::AllOf(HasSubstr("set up"), HasSubstr("stopped")));
}

TEST(Guest, AnExceptionOnAnIoThreadCostsOneConnection) {
  const Serving server = host("run", {"--io-threads", "1", "--access-log"});
  Client bystander(server.address());
  for (int count = 1; count <= 2; ++count) {
    EXPECT_EQ(bystander.get("/hello").status, 200);
    Client victim = server.begin("/hello?fail-after=" + std::to_string(count));
    EXPECT_TRUE(eventually([&] { return victim.has_hung_up(); })) << count;
  }
  EXPECT_TRUE(server.logs("a connection failed: std::bad_alloc"));
  EXPECT_EQ(server.get("/hello").status, 200);
}

TEST(Guest, AConnectionPoolThatIsDeclaredAfterItsServerOutlastsTheHandlers) {
  Serving server = host("late-pool", {"--max", "1"});
  std::array clients{server.submit("/query?ms=500"), server.begin("/query?ms=0")};
  for (Client& client : clients) {
    EXPECT_EQ(client.read_reply().body, std::string(100, 'c'));
    client.close();
  }
  EXPECT_EQ(server.wait(), 0) << server.process().errors();
}

TEST(Guest, AConnectionPoolMayBeReplacedOrUsedForAMoment) {
  const ConnectionPool<int>::Hooks hooks{
      .open = [](const std::stop_token&) { return std::make_unique<int>(); }};
  Service server;
  server.get("/", says("serving"));
  Downstream& db = server.add_downstream({.name = "db"});
  Downstream& other = server.add_downstream({.name = "other"});
  std::make_unique<ConnectionPool<int>>(db, hooks).reset();
  auto pool = std::make_unique<ConnectionPool<int>>(db, hooks);
  server.connect();
  pool = std::make_unique<ConnectionPool<int>>(db, hooks);
  std::make_unique<ConnectionPool<int>>(other, hooks).reset();
  EXPECT_EQ(server.fetch("/").body, "serving");
}

TEST(Guest, StartLeavesTheLimitOnDescriptorsAlone) {
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  rlimit limit{.rlim_cur = 500, .rlim_max = usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
  EXPECT_EQ(Service().fetch("/").status, 404);
  getrlimit(RLIMIT_NOFILE, &limit);
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_EQ(limit.rlim_cur, 500);
}

TEST(Guest, RunGivesTheSignalsBackAsTheyWere) {
  std::signal(SIGINT, SIG_IGN);
  Server server({.listen = "127.0.0.1:0"});
  server.stop();
  server.run();
  EXPECT_EQ(std::signal(SIGINT, SIG_DFL), SIG_IGN);
}

}  // namespace
}  // namespace spillway::test
