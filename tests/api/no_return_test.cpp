#include <future>

#include "api/service.hpp"

namespace spillway::test {
namespace {

// A handler that passes its point of no return, and then goes on until it is let go.
class Committer {
 public:
  Response operator()(const Request& request) {
    if (!request.point_of_no_return()) throw Stopped();
    deadline_ = request.deadline();
    has_passed_ = true;
    EXPECT_TRUE(eventually([this] { return may_finish_.load(); }));
    EXPECT_FALSE(request.stop_token().stop_requested());
    return text("committed");
  }

  [[nodiscard]] bool has_passed() const { return has_passed_; }
  [[nodiscard]] bool is_overdue() const { return Clock::now() > deadline_.load() + 50ms; }
  void let_finish() { may_finish_ = true; }

  // On a busy machine, a short deadline may come before the handler does.
  Client reach_with(Service& server, std::string_view headers = {}) const {
    while (true) {
      Client client = server.begin("/", headers);
      EXPECT_TRUE(eventually([&] { return has_passed() || client.has_news(); }));
      if (has_passed()) return client;
    }
  }

 private:
  std::atomic<bool> has_passed_ = false;
  std::atomic<bool> may_finish_ = false;
  std::atomic<Instant> deadline_ = never;
};

TEST(PointOfNoReturn, FailsOnceTheClientHasIts504) {
  std::promise<bool> passed;
  Service server;
  server.get("/hold", [&passed](const Request& request) {
    hold(request);
    passed.set_value(request.point_of_no_return());
    return Response();
  });
  server.occupy_worker().vanish();
  EXPECT_FALSE(passed.get_future().get());
}

TEST(PointOfNoReturn, PastItADeadlineDoesNotDropTheResult) {
  Committer committer;
  Service server;
  server.get("/", std::ref(committer), {.timeout = 50ms});
  Client client = committer.reach_with(server);
  ASSERT_TRUE(eventually([&] { return committer.is_overdue(); }));
  committer.let_finish();
  EXPECT_EQ(client.read_reply().body, "committed");
  EXPECT_TRUE(server.counts(Outcome::completed, 1));
}

TEST(PointOfNoReturn, NorDoesADeparture) {
  Committer committer;
  Service server;
  server.get("/", std::ref(committer));
  Client client = committer.reach_with(server);
  this_thread::sleep_for(150ms, {});  // so that what follows is a departure
  client.half_close();
  this_thread::sleep_for(50ms, {});
  committer.let_finish();
  EXPECT_EQ(client.read_reply().body, "committed");
}

TEST(PointOfNoReturn, NorDoesADrainWhichWaitsForIt) {
  Committer committer;
  Service server;
  server.get("/", std::ref(committer));
  Client client = committer.reach_with(server);
  std::future stopped = std::async(std::launch::async, [&server] { return server.stop(); });
  EXPECT_EQ(stopped.wait_for(1300ms), std::future_status::timeout);
  committer.let_finish();
  EXPECT_EQ(client.read_reply().body, "committed");
  client.close();
  EXPECT_TRUE(stopped.get());
}

TEST(PointOfNoReturn, AHandlerThatOutlastsTheGraceHasAnUnknownOutcome) {
  Committer committer;
  Service server;
  server.get("/", std::ref(committer));
  server.get("/next", says("next"));
  const Instant began = Clock::now();
  Client client = committer.reach_with(server, "X-Request-Timeout-Ms: 50\r\n");
  EXPECT_EQ(client.read_reply().verdict(), "502 outcome_unknown");
  EXPECT_GE(Clock::now() - began, outcome_grace);
  committer.let_finish();
  EXPECT_EQ(client.get("/next").body, "next");
}

TEST(PointOfNoReturn, PastItATimeoutThatIsThrownIsNo504) {
  Service server;
  server.get("/", [](const Request& request) -> Response {
    EXPECT_TRUE(request.point_of_no_return());
    throw DownstreamTimeout("no place came free");
  });
  EXPECT_EQ(server.fetch("/").verdict(), "502 outcome_unknown");
}

TEST(PointOfNoReturn, AStreamThatFollowsCanBeStoppedAgain) {
  Committer committer;
  Service server;
  server.get("/", [&committer](const Request& request) {
    committer(request);
    return stream("text/plain", [](Stream& out) { this_thread::sleep_for(2 * patience, out.stop_token()); });
  });
  committer.reach_with(server).vanish();
  this_thread::sleep_for(50ms, {});  // either order must do, and this is the one that is hard
  committer.let_finish();
  EXPECT_TRUE(server.counts(Outcome::cancelled, 1));
}

TEST(PointOfNoReturn, IsNotForACheck) {
  Service server({.log_level = LogLevel::off});
  server.get("/", says(""));
  server.before_queue([](const Request& request) { return json(request.point_of_no_return()); });
  EXPECT_EQ(server.fetch("/").verdict(), "500 handler_failed");
}

}  // namespace
}  // namespace spillway::test
