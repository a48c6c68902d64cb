#include <fcntl.h>
#include <unistd.h>

#include <sstream>

#include "api/service.hpp"

namespace spillway::test {
namespace {

// Puts a pipe in the place of standard error. It must outlive the server that logs to it.
class LogPipe {
 public:
  LogPipe() {
    EXPECT_EQ(pipe2(ends_.data(), O_CLOEXEC), 0);
    fcntl(ends_[0], F_SETFL, O_NONBLOCK);
    dup2(ends_[1], STDERR_FILENO);
  }
  LogPipe(const LogPipe&) = delete;
  ~LogPipe() {
    dup2(original_, STDERR_FILENO);
    for (const int descriptor : {original_, ends_[0], ends_[1]}) close(descriptor);
  }

  void fill() const {
    const std::string filler(fcntl(ends_[1], F_GETPIPE_SZ), '\n');
    EXPECT_EQ(write(ends_[1], filler.data(), filler.size()), filler.size());
  }
  void stop_reading() { close(std::exchange(ends_[0], -1)); }

  // The first line that holds the text, once there is one; empty if none comes.
  std::string line_with(std::string_view wanted) {
    std::string line;
    const bool is_found = eventually([&] {
      std::array<char, 65536> bytes;
      for (ssize_t count = 0; (count = read(ends_[0], bytes.data(), bytes.size())) > 0;) {
        received_.append(bytes.data(), count);
      }
      for (std::istringstream lines(received_); std::getline(lines, line) && !lines.eof();) {
        if (line.find(wanted) != std::string::npos) return true;
      }
      return false;
    });
    return is_found ? line : "";
  }
  [[nodiscard]] const std::string& received() const { return received_; }

 private:
  int original_ = dup(STDERR_FILENO);
  std::array<int, 2> ends_{};
  std::string received_;
};

TEST(AccessLog, IsOffUnlessAskedFor) {
  Service server;
  server.get("/", [](const Request& request) { return json(request.id()); });
  const Reply reply = server.fetch("/");
  EXPECT_EQ(reply.body, R"("")");
  EXPECT_EQ(reply.header("x-request-id"), "");
}

TEST(AccessLog, HasALineForEachReplyWithItsIdAndTimes) {
  LogPipe log;
  Service server({.pool = {.max = 1}, .access_log = true});
  server.get("/hold", hold);
  server.get("/items/{id}", [](const Request& request) {
    this_thread::sleep_for(20ms, {});
    return text(std::string(request.id()));
  });
  Client holder = server.occupy_worker();
  Client client = server.begin("/items/7?token=secret");
  ASSERT_TRUE(eventually([&] { return server.pool().stats().queued == 1; }));
  this_thread::sleep_for(20ms, {});  // the least that it has waited
  holder.vanish();
  const Reply reply = client.read_reply();
  ASSERT_EQ(reply.header("x-request-id"), reply.body);

  Json line = Json::parse(log.line_with("/items/7"));
  EXPECT_GE(line.at("queued_us"), 20'000);
  EXPECT_GE(line.at("ran_us"), 20'000);
  EXPECT_GE(line.at("total_us"), 40'000);
  EXPECT_THAT(line.at("time").get<std::string>(), testing::MatchesRegex("20..-..-..T..:..:..\\....Z"));
  for (const char* varying : {"queued_us", "ran_us", "total_us", "time"}) line.erase(varying);
  EXPECT_EQ(line.dump(), R"({"id":")" + reply.body +
                             R"(","peer":"127.0.0.1","method":"GET","path":"/items/7",)"
                             R"("route":"/items/{id}","status":200,"reason":"","bytes":15,"complete":true})");
  EXPECT_THAT(log.received(), Not(HasSubstr("secret")));
}

TEST(AccessLog, AStreamOrALargeReplyIsRecordedAtItsEnd) {
  constexpr std::size_t large = 32UL << 20U;
  LogPipe log;
  Service server({.access_log = true});
  server.get("/large/{case}", says(std::string(large, 'x')));
  server.get("/stream/{case}", [](const Request& request) {
    return stream("text/plain", [&request](Stream& out) {
      out.write("12345");
      if (request.param("case") == "failed") throw std::runtime_error("it was asked to");
      this_thread::sleep_for(request.param("case") == "left" ? patience : 0s, out.stop_token());
      out.write("67");
    });
  });
  const auto logged = [&log](const std::string& path) {
    return Json::parse(log.line_with('"' + path + '"'));
  };
  const auto expect_logged = [&](const std::string& path, std::size_t bytes, bool is_complete) {
    EXPECT_EQ(logged(path).at("bytes"), bytes) << path;
    EXPECT_EQ(logged(path).at("complete"), is_complete) << path;
  };

  server.fetch("/stream/whole");
  expect_logged("/stream/whole", 7, true);
  server.begin("/stream/failed").read_to_end();
  expect_logged("/stream/failed", 5, false);
  Client leaver = server.begin("/stream/left");
  leaver.read_head();
  leaver.read_chunk();
  leaver.vanish();
  expect_logged("/stream/left", 5, false);
  EXPECT_EQ(metric(server.admin_port(), R"(spillway_http_requests_total{route="/stream/{case}",method="GET",)"
                                        R"(code="200",reason="incomplete"})"),
            2);

  server.fetch("/large/whole");
  expect_logged("/large/whole", large, true);
  server.begin("/large/left").read_head();
  EXPECT_LT(logged("/large/left").at("bytes"), large);
  EXPECT_EQ(logged("/large/left").at("complete"), false);
}

TEST(AccessLog, StaysJsonWhateverTheClientOrHandlerSays) {
  LogPipe log;
  Service server({.access_log = true});
  server.get("/{any}", throws(HttpError({409, "a\"b\n"})));
  EXPECT_EQ(server.fetch("/a", "X-Request-Id: trace-1\r\n").header("x-request-id"), "trace-1");
  EXPECT_EQ(Json::parse(log.line_with("trace-1")).at("reason"), "a%22b%0A");

  const Reply odd = server.fetch("/\"\\\xFF", "X-Request-Id: \",\"\r\n");
  EXPECT_EQ(Json::parse(log.line_with(odd.header("x-request-id"))).at("status"), odd.status);
  const Reply broken = server.connect().ask("nonsense\r\n\r\n");
  EXPECT_EQ(Json::parse(log.line_with(broken.header("x-request-id"))).at("status"), 400);
}

TEST(AccessLog, AFullPipeHoldsUpNeitherServingNorStopping) {
  const LogPipe log;
  log.fill();
  Service server({.access_log = true});
  server.get("/{padding}", says("served"));
  server.get("/fail", throws(std::runtime_error("so that workers log too")));

  std::string hundred;
  for (int count = 0; count < 100; ++count) hundred += request("GET", "/" + std::string(500, '^'));
  Client client = server.connect();
  // Until the backlog is full as well, and lines are dropped.
  for (int round = 0; metric(server.admin_port(), "spillway_log_lost_writes_total") == 0; ++round) {
    ASSERT_LT(round, 1000);
    client.send(hundred);
    for (int count = 0; count < 100; ++count) ASSERT_EQ(client.read_reply().body, "served");
    ASSERT_EQ(client.get("/fail").status, 500);
  }
  EXPECT_GT(metric(server.admin_port(), "spillway_log_lost_writes_total"), 0);
  EXPECT_EQ(client.get("/still").body, "served");
}

TEST(AccessLog, GoesOnOnceAFullPipeIsRead) {
  LogPipe log;
  log.fill();
  Service server({.access_log = true});
  EXPECT_EQ(server.fetch("/meanwhile").status, 404);
  EXPECT_EQ(Json::parse(log.line_with("/meanwhile")).at("reason"), "not_found");
}

TEST(Log, TheProcessOutlivesItsReader) {
  LogPipe log;
  log.stop_reading();
  Service server({.access_log = true});
  EXPECT_EQ(server.fetch("/").status, 404);
}

TEST(Log, AMessageIsOneLineWhateverItHolds) {
  LogPipe log;
  Service server({.log_format = LogFormat::json});
  server.get("/", throws(std::runtime_error("two\n\"lines\" {}")));
  server.log(LogLevel::debug, "too quiet");
  server.log(LogLevel::warn, "the application's own");
  server.fetch("/");
  EXPECT_EQ(Json::parse(log.line_with("failed")).at("message"), "GET / failed: two\n\"lines\" {}");
  EXPECT_EQ(Json::parse(log.line_with("application")).at("level"), "warning");
  EXPECT_THAT(log.received(), Not(HasSubstr("too quiet")));
}

}  // namespace
}  // namespace spillway::test
