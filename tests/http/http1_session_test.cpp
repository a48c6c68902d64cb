// A session by itself: no socket, route, pool or log, and a clock that the test moves.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/wire.hpp"
#include "http1/session.hpp"

namespace spillway::detail {
namespace {

using namespace std::chrono_literals;

// Writes each event that it gets into a list.
class RecordingExchange final : public RequestListener {
 public:
  RecordingExchange(MemoryBudget& budget, std::vector<std::string>& events)
      : message_(budget), events_(events) {}

  Message& message() override { return message_; }
  BodyRule on_head() override {
    events_.push_back("head " + std::string(message_.path));
    return {.max_bytes = 100, .is_wanted = true};
  }
  void on_end() override { events_.push_back("end " + std::string(message_.body.view())); }
  void on_error(Response reply) override { events_.push_back("error " + std::to_string(reply.status())); }
  void on_client_left() override { events_.emplace_back("left"); }
  bool on_drain() override { return false; }
  void on_finished(std::uint64_t bytes, bool is_complete) override {
    events_.push_back((is_complete ? "sent " : "cut ") + std::to_string(bytes));
  }

 private:
  Message message_;
  std::vector<std::string>& events_;
};

class LoneSession final : EventLoop::Driver, ExchangeFactory {
 public:
  explicit LoneSession(std::string_view input) : wire{.to_server = input, .window = SIZE_MAX} {
    loop_.set_turn_action([] {});
    loop_.set_connection_factory([this](std::unique_ptr<Transport> transport, const IpAddress& peer) {
      return make_ref<Http1Session>(context_, std::move(transport), peer);
    });
    ++port_.connections;
    loop_.expect_connection();
    loop_.adopt(std::make_unique<fuzz::WireTransport>(wire), {});
    wire.deliver(input.size());
  }
  ~LoneSession() override { loop_.close_all(); }
  LoneSession(const LoneSession&) = delete;
  LoneSession& operator=(const LoneSession&) = delete;

  // The bytes must outlive the reply.
  void reply(std::string_view bytes) {
    loop_.refresh_now();
    writer_->schedule_write();
    writer_->send(text(std::string(bytes)), "", {.bytes = bytes});
    loop_.turn();
  }

  void pass(Duration time) {
    now_ += time;
    if (alarm_ > now_) return;
    alarm_ = never;
    loop_.on_alarm();
  }

  fuzz::Wire wire;
  std::vector<std::string> events;

 private:
  Instant read_clock() override { return now_; }
  void request_turn() override {}
  void set_alarm(Instant when) override { alarm_ = when; }
  void run_blocking(Callback /*call*/) override { ADD_FAILURE() << "a session never blocks"; }
  void detach_blocking(const RefCounted& /*target*/) override {}
  [[nodiscard]] bool can_detach() const override { return false; }

  Ref<RequestListener> begin_exchange(ReplyWriter& writer, const IpAddress& /*peer*/) override {
    writer_ = &writer;
    return make_ref<RecordingExchange>(budget_, events);
  }

  PortState port_;
  ServerOptions options_;
  MemoryBudget budget_{1UL << 20U};
  EventLoop loop_{port_, options_, *this};
  Reclaimer reclaimer_{loop_, budget_};
  SessionContext context_{loop_, options_, budget_, reclaimer_, *this};
  ReplyWriter* writer_ = nullptr;
  Instant now_ = Clock::now();
  Instant alarm_ = never;
};

TEST(Http1Session, TurnsBytesIntoEventsAndAReplyIntoBytes) {
  LoneSession session("POST /a HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhi");
  EXPECT_THAT(session.events, testing::ElementsAre("head /a", "end hi"));
  session.reply("yes");
  EXPECT_EQ(session.events.back(), "sent 3");
  EXPECT_THAT(session.wire.to_client, testing::StartsWith("HTTP/1.1 200 OK\r\n"));
  EXPECT_THAT(session.wire.to_client, testing::EndsWith("\r\n\r\nyes"));
}

TEST(Http1Session, ReportsAHeadThatTakesTooLong) {
  LoneSession session("GET /a HT");
  session.pass(ServerOptions().header_timeout - 1ms);
  EXPECT_THAT(session.events, testing::IsEmpty());
  session.pass(1ms);
  EXPECT_THAT(session.events, testing::ElementsAre("error 408"));
}

TEST(Http1Session, ReportsHowMuchOfAReplyWasSentWhenItsClientLeft) {
  const std::string body(10'000, 'x');
  LoneSession session("GET /a HTTP/1.1\r\nHost: h\r\n\r\n");
  session.wire.window = 5000;
  session.reply(body);
  session.wire.is_broken = true;
  session.wire.collect(1);
  const std::size_t head_size = session.wire.to_client.find("\r\n\r\n") + 4;
  EXPECT_THAT(session.events,
              testing::ElementsAre("head /a", "end ", "left", "cut " + std::to_string(5000 - head_size)));
}

TEST(Http1Session, AReplyWaitsUnderAMillisecondInAllForThosePipelinedBehindIt) {
  std::string requests;
  for (int count = 0; count < 10; ++count) requests += "GET /a HTTP/1.1\r\nHost: h\r\n\r\n";
  LoneSession session(requests);
  session.reply("first");
  EXPECT_EQ(session.wire.to_client, "");
  for (int count = 0; count < 3; ++count) {
    session.pass(300us);
    session.reply("later");
  }
  EXPECT_THAT(session.wire.to_client, testing::HasSubstr("first"));
}

}  // namespace
}  // namespace spillway::detail
