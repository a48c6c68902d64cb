#pragma once

#include <list>

#include "http/fixture.hpp"

// Each misbehaves in one way, and checks what comes of it.
namespace spillway::test {

// Half of them drip a head and half a body, a byte each second, until they are refused.
inline void drip(const Address& address, std::size_t count) {
  std::list<std::pair<Client, const char*>> drippers;
  while (drippers.size() < count) {
    drippers.emplace_back(sent(address, "GET /"), "408 header_timeout");
    drippers.emplace_back(sent(address, upload_head(1000)), "408 body_timeout");
  }
  for (const Instant deadline = Clock::now() + patience; !drippers.empty();) {
    ASSERT_LT(Clock::now(), deadline) << drippers.size() << " were never cut off";
    let_pass(1s);
    drippers.remove_if([](auto& dripper) {
      auto& [client, verdict] = dripper;
      const bool is_answered = client.has_news();
      if (is_answered) {
        EXPECT_EQ(client.read_reply().verdict(), verdict);
      } else
        client.send("x");
      return is_answered;
    });
  }
}

// Asks for large replies and reads none, until the server has given up on each.
inline void refuse_to_read(const Address& address, std::size_t count) {
  const std::string bytes = upload(unswallowable);
  std::vector<Client> clients;
  while (clients.size() < count) clients.push_back(sent(narrow(address), bytes));
  for (const Client& client : clients) EXPECT_TRUE(eventually([&] { return client.has_hung_up(); }));
}

// Leaves after every `stride` bytes of a conversation, in turn by a reset and in order.
inline void vanish_everywhere(const Address& address, std::size_t first, std::size_t stride) {
  const std::string bytes = upload_head(3, "Expect: 100-continue\r\n") + "abc" +
                            chunked("2\r\nab\r\n0\r\nT: v\r\n\r\n") + request("GET", "/stream?n=50&ms=1") +
                            request("GET", "/sleep?ms=20");
  for (std::size_t cut = first; cut <= bytes.size(); cut += stride) {
    sent(address, bytes.substr(0, cut)).vanish();
    sent(address, bytes.substr(0, cut)).close();
  }
  sent(address, upload(mib).substr(0, mib / 2)).vanish();
  for (const std::string& asked : {upload(unswallowable), request("GET", "/stream?n=1000000")}) {
    Client client = sent(narrow(address), asked);
    client.read_head();
    if (first % 2 == 0) client.vanish();  // or else it closes in order
  }
}

// Each request has a path, or a method, that has never been seen before.
inline void guess(const Address& address, std::size_t first, std::size_t paths, std::size_t methods) {
  constexpr std::array known{"GET", "POST", "DELETE", "PROPFIND", "PURGE"};
  constexpr std::size_t at_once = 100;
  Client client(address);
  for (std::size_t number = first; number < first + paths;) {
    std::string requests;
    for (std::size_t count = 0; count < at_once; ++count, ++number) {
      requests += request(known.at(number % known.size()), "/" + std::to_string(number));
    }
    client.send(requests);
    for (std::size_t count = 0; count < at_once; ++count) ASSERT_EQ(client.read_reply().status, 404);
  }
  for (std::size_t number = first; number < first + methods; ++number) {
    Client once(address);
    ASSERT_EQ(once.ask(request("M" + std::to_string(number), "/hello")).status, 501);
    once.vanish();  // which leaves no port waiting
  }
}

}  // namespace spillway::test
