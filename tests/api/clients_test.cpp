#include "api/service.hpp"

namespace spillway::test {
namespace {

std::string forwarded_for(const std::string& list) { return "X-Forwarded-For: " + list + "\r\n"; }

class BehindProxies : public Service {
 public:
  explicit BehindProxies(std::vector<std::string> trusted)
      : Service({.trusted_proxies = std::move(trusted)}) {
    get("/",
        [](const Request& request) { return text(std::string(request.scheme()) + " " + request.client()); });
  }
};

TEST(Clients, ForwardingHeadersCountOnlyFromATrustedPeer) {
  const std::string headers = forwarded_for("192.0.2.7") + "X-Forwarded-Proto: https\r\n";
  EXPECT_EQ(BehindProxies({}).fetch("/", headers).body, "http 127.0.0.1");
  EXPECT_EQ(BehindProxies({"127.0.0.2/31", "unix", "::1"}).fetch("/", headers).body, "http 127.0.0.1");
  for (const char* range : {"127.0.0.1", "127.0.0.0/31", "127.9.9.9/8", "0.0.0.0/0", "::ffff:127.0.0.1"}) {
    EXPECT_EQ(BehindProxies({range}).fetch("/", headers).body, "https 192.0.2.7") << range;
  }
}

TEST(Clients, TheClientIsTheRightmostEntryThatIsNotTrusted) {
  BehindProxies service({"127.0.0.1", "10.0.0.0/8", "fd00::/8"});
  for (const auto& [headers, client] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", "127.0.0.1"},
           {forwarded_for("198.51.100.1, 192.0.2.7, 10.1.2.3,fd00::1"), "192.0.2.7"},
           {forwarded_for("198.51.100.1") + forwarded_for("192.0.2.7") + forwarded_for("10.0.0.1"),
            "192.0.2.7"},
           {forwarded_for("10.0.0.2, 10.0.0.1"), "10.0.0.2"},
           {forwarded_for(", 192.0.2.7:4711 ,,"), "192.0.2.7"},
           {forwarded_for("[2001:DB8::1]:4711"), "2001:db8::1"},
           {forwarded_for("::ffff:192.0.2.7"), "192.0.2.7"},
           {forwarded_for("192.0.2.7, unknown, 10.0.0.1"), "10.0.0.1"},
           {forwarded_for("<script>"), "127.0.0.1"}}) {
    EXPECT_EQ(service.fetch("/", headers).body, "http " + client) << headers;
  }
}

TEST(Clients, NonsenseInTheOptionsIsNamed) {
  for (const char* range : {"proxy.example", "10.0.0.0/33", "10.0.0.0/", "::/129", "10.0.0", ""}) {
    EXPECT_THAT(
        [=] { Server({.trusted_proxies = {range}}); },
        ThrowsMessage<std::invalid_argument>(HasSubstr("trusted-proxies has '" + std::string(range) + "'")));
  }
  EXPECT_THAT([] { Server({.client_header = "X-Tenant:"}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("client-header")));
}

// One worker, which is held, and a queue of four.
class FullQueue : public Service {
 public:
  explicit FullQueue(ServerOptions options = {}) : Service(with_small_pool(std::move(options))) {
    get("/hold", hold);
    get("/batch", says("done"), {.priority = Priority::low});
  }

  // Fills the queue with one kind of request, and says whether another kind then takes the place of the
  // first.
  bool displaces(const std::string& first, const std::string& second,
                 std::string_view first_target = "/hold") {
    const std::uint64_t before = pool().stats().submitted;
    std::vector<Client> clients;
    const auto send = [&](std::string_view target, const std::string& headers) {
      clients.push_back(begin(target, headers));
      EXPECT_TRUE(eventually([&] { return pool().stats().submitted == before + clients.size(); }));
    };
    send("/hold", "");
    for (int count = 0; count < 4; ++count) send(first_target, first);
    send("/hold", second);
    EXPECT_TRUE(eventually([&] { return clients[1].has_news() || clients[5].has_news(); }));
    const bool displaced = clients[1].has_news();
    EXPECT_EQ(clients[displaced ? 1 : 5].read_reply().verdict(),
              displaced ? "503 displaced" : "503 rejected");
    for (Client& client : clients) client.vanish();
    EXPECT_TRUE(eventually([&] { return pool().stats().active == 0; }));
    return displaced;
  }

 private:
  static ServerOptions with_small_pool(ServerOptions options) {
    options.pool = {.max = 1, .queue = 4, .queue_timeout = 0s};
    options.log_level = LogLevel::error;
    return options;
  }
};

TEST(Clients, AClientIsAnIpv4AddressOrAnIpv6Network) {
  FullQueue service({.trusted_proxies = {"127.0.0.1"}});
  EXPECT_TRUE(service.displaces(forwarded_for("192.0.2.7"), forwarded_for("192.0.2.8")));
  EXPECT_FALSE(service.displaces(forwarded_for("192.0.2.7"), forwarded_for("::ffff:192.0.2.7")));
  EXPECT_TRUE(service.displaces(forwarded_for("2001:db8:0:1::1"), forwarded_for("2001:db8:0:2::1")));
  EXPECT_FALSE(service.displaces(forwarded_for("2001:db8:0:1::1"), forwarded_for("2001:db8:0:1:ffff::2")));
  EXPECT_FALSE(FullQueue().displaces(forwarded_for("192.0.2.7"), forwarded_for("192.0.2.8")));
}

TEST(Clients, AHeaderNamesTheClient) {
  FullQueue trusting({.trusted_proxies = {"127.0.0.1"}, .client_header = "X-Tenant"});
  EXPECT_TRUE(trusting.displaces("X-Tenant: a\r\n", "x-tenant: b\r\n"));
  EXPECT_FALSE(trusting.displaces("X-Tenant: a\r\n" + forwarded_for("192.0.2.7"),
                                  "X-Tenant: b\r\nX-Tenant: a\r\n" + forwarded_for("192.0.2.8")));
  EXPECT_TRUE(FullQueue({.client_header = "X-Tenant"}).displaces("X-Tenant: a\r\n", "X-Tenant: b\r\n"));
}

TEST(Clients, ACheckNamesTheClientAndSetsThePriority) {
  FullQueue service;
  service.before_queue([](const Request& request) {
    request.set_client(request.header("User").value_or(""));
    if (request.header("Urgent")) request.set_priority(Priority::high);
    return std::nullopt;
  });
  EXPECT_TRUE(service.displaces("User: a\r\n", "User: b\r\n"));
  EXPECT_FALSE(service.displaces("User: a\r\n", "User: a\r\n"));
  EXPECT_TRUE(service.displaces("User: a\r\n", "User: a\r\nUrgent: 1\r\n"));
  EXPECT_FALSE(service.displaces("User: a\r\nUrgent: 1\r\n", "User: b\r\n"));
  EXPECT_FALSE(service.displaces("Urgent: 1\r\n", "", "/batch"));
}

TEST(Clients, AHandlerSeesItsRoutesPriorityAndCannotChangeIt) {
  Service service;
  const auto handler = [](const Request& request) {
    EXPECT_THROW(request.set_priority(Priority::high), std::logic_error);
    EXPECT_THROW(request.set_client("a"), std::logic_error);
    return text(std::string(name_of(request.priority())));
  };
  service.get("/", handler, {.priority = Priority::low});
  EXPECT_EQ(service.fetch("/").body, "low");
}

}  // namespace
}  // namespace spillway::test
