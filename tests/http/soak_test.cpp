// All the bad clients at once. Here for one round; scripts/soak keeps it up for minutes.
#include <cstdlib>
#include <random>

#include "http/bad_clients.hpp"
#include "http/watch.hpp"

namespace spillway::test {
namespace {

using Soak = OverEitherScheme;
RUN_OVER_BOTH_SCHEMES(Soak);

Duration length_of_soak() {
  const char* const seconds = std::getenv("SOAK_SECONDS");  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return std::chrono::seconds(seconds != nullptr ? std::stoi(seconds) : 0);
}

void babble(const Address& address, std::size_t seed) {
  std::mt19937 random(seed);
  for (int count = 0; count < 20; ++count) {
    std::string bytes = chunked("2;a=b\r\nab\r\n0\r\nT: v\r\n\r\n");
    bytes[random() % bytes.size()] = static_cast<char>(random());
    Client client(address);
    client.send_and_half_close(bytes);
    EXPECT_THAT(client.read_to_end(), StartsWith("HTTP/1.1 ")) << bytes;
    sent(address.port, bytes.substr(random() % bytes.size()))
        .close();  // with no TLS, whatever the port speaks
  }
}

void overstep(const Address& address) {
  EXPECT_EQ(refusal_of(address, upload_head(9 * mib) + std::string(mib, 'x')), "413 body_too_large");
  EXPECT_EQ(refusal_of(address, "GET /" + std::string(40 * kib, 'x')), "414 uri_too_long");
  EXPECT_EQ(get(address, "/fail").status, 500);
  EXPECT_THAT(
      sent(address, request("GET", endless, {}, "X-Request-Timeout-Ms: 20\r\n")).read_reply().verdict(),
      testing::AnyOf("504 deadline", "503 queue_timeout"));
}

// More than the pool of streams has workers for.
void crowd(const Address& address) {
  std::vector<Client> clients;
  while (clients.size() < 80) clients.push_back(sent(address, request("GET", "/stream?n=3&ms=100")));
  for (Client& client : clients) {
    EXPECT_THAT(client.read_reply().verdict(), testing::AnyOf("200", "503 rejected"));
  }
}

void loiter(const Address& address) {
  std::array clients{Client(address), Client(address.port)};
  for (Client& client : clients) EXPECT_TRUE(client.is_closed_next());
}

TEST_P(Soak, AWellBehavedClientIsServedThroughoutAndNothingIsLeftBehind) {
  const bool is_long = length_of_soak() > 0s;
  const std::string timeout = is_long || is_sanitized ? "9s" : "1900ms";
  const Serving server = serve({"--io-threads", "2", "--header-timeout", timeout, "--stall-timeout", timeout,
                                "--max-buffered-bytes", std::to_string(64 * mib)});
  const Address& address = server.address();
  const std::size_t drippers = is_long && !is_secure() ? 5000 : 100;
  const Footprint footprint(server);
  {
    const Witness witness(address);
    const Instant end = Clock::now() + length_of_soak();
    std::vector<std::jthread> threads;
    const auto keep_up = [&](const std::function<void(std::size_t round)>& misbehave) {
      threads.emplace_back([misbehave, end] {
        for (std::size_t round = 0; round == 0 || (Clock::now() < end && !HasFailure()); ++round) {
          if (round > 0) let_pass(2s);
          EXPECT_NO_THROW(misbehave(round));
        }
      });
    };
    keep_up([&](std::size_t) { drip(address, drippers); });
    keep_up([&](std::size_t) { refuse_to_read(address, 2); });
    keep_up([&](std::size_t round) { vanish_everywhere(address, round % 16, 16); });
    keep_up([&](std::size_t round) { guess(address, round * 500, 500, 10); });
    keep_up([&](std::size_t round) { babble(address, round); });
    keep_up([&](std::size_t) { overstep(address); });
    keep_up([&](std::size_t) { crowd(address); });
    keep_up([&](std::size_t) { loiter(address); });
  }
  footprint.expect_peak_growth_within(96 * mib);
  if (is_long) let_pass(3s);         // so that the figure which is printed has settled
  footprint.expect_return(8 * mib);  // each arena that has held a large block may keep 2 MiB at its top
  std::cout << server.pool("submitted") << " requests ran, in " << server.process().cpu_time() / 1ms
            << " ms of CPU\n";
}

}  // namespace
}  // namespace spillway::test
