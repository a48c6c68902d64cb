#include <openssl/err.h>
#include <openssl/prov_ssl.h>

#include "http/fixture.hpp"

namespace spillway::test {
namespace {

Address speaking(Address address, int version) {
  address.tls_version = version;
  return address;
}

TEST(Tls, Versions12And13ServeAndHalfClose) {
  const Serving server = serve_with({});
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    Client client(speaking(server.address(), version));
    EXPECT_EQ(client.ask(upload(100'000)).body.size(), 100'000);
    client.send_and_half_close(request("GET", "/hello"));
    EXPECT_EQ(client.read_reply().status, 200);
    EXPECT_TRUE(client.is_closed_next());
    EXPECT_TRUE(client.has_ended_in_order());
  }
}

TEST(Tls, OlderVersionsAreRefused) {
  const Serving server = serve_with({});
  for (const int version : {TLS1_VERSION, TLS1_1_VERSION}) {
    EXPECT_THAT([&] { Client(speaking(server.address(), version)); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("alert protocol version")));
  }
}

TEST(Tls, AHandshakeThatStallsTimesOut) {
  const Serving server = serve_with({}, {"--header-timeout", "400ms"});
  const std::string hello = TlsSession(0).take_output();
  std::array clients{Client(server.port()), sent(server.port(), hello.substr(0, 20)),
                     sent(server.port(), hello)};
  for (Client& client : clients) EXPECT_FALSE(is_reset(client));
  EXPECT_TRUE(reaches(server, open_connections, 0));
}

TEST(Tls, PlainHttpAndForgedRecordsReachNoHandler) {
  const Serving server = serve_with({}, {"--header-timeout", "0", "--idle-timeout", "0"});
  const Client plain = sent(server.port(), request("GET", "/hello"));
  const Client forger(server.address());
  const std::string record = std::string("\x17\x03\x03\x00\x20", 5) + std::string(32, 'x');
  ASSERT_EQ(write(forger.descriptor(), record.data(), record.size()), record.size());
  EXPECT_TRUE(eventually([&] { return plain.has_hung_up() && forger.has_hung_up(); }));
  EXPECT_EQ(server.pool("submitted"), 0);
  EXPECT_EQ(server.get("/hello").status, 200);
}

TEST(Tls, AHandshakeSentToAPlainPortIsRefusedAtOnce) {
  const Serving server({"--header-timeout", "0"});
  EXPECT_EQ(refusal_of(server.port(), TlsSession(0).take_output()), "400 bad_request");
}

TEST(Tls, AFileThatCannotBeUsedIsNamed) {
  const Certificate certificate;
  const Certificate other;
  const TemporaryFolder folder;
  const std::string missing = folder.path() / "missing.pem";
  const std::string junk = folder.write("junk.pem", "junk");
  const auto expect_blame = [](const std::string& file, const std::string& key_file,
                               const std::string& culprit) {
    Process process(spillway({"serve", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0",
                              "--tls-cert", file, "--tls-key", key_file}));
    EXPECT_EQ(process.wait(), 1);
    EXPECT_THAT(process.errors(), HasSubstr(culprit));
    EXPECT_EQ(process.output(), "");
  };
  for (const std::string& bad : {missing, junk, other.key_file()}) {
    expect_blame(bad, certificate.key_file(), bad);
    expect_blame(certificate.file(), bad, bad);
  }
}

TEST(Tls, AnErrorThatTheApplicationLeavesInOpenSslCutsNobodyOff) {
  const Certificate certificate;
  Server server({.listen = "127.0.0.1:0",
                 .io_threads = 1,
                 .tls_cert = certificate.file(),
                 .tls_key = certificate.key_file()});
  server.before_queue([](const Request&) {
    ERR_raise(ERR_LIB_EVP, ERR_R_PASSED_INVALID_ARGUMENT);
    return std::nullopt;
  });
  server.get("/", [](const Request&) { return bytes(std::string(unswallowable, 'x')); });
  server.start();
  const Address address = narrow({server.port(), Scheme::https});
  Client bystander(address);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(get(address, "/").body.size(), unswallowable);
    EXPECT_EQ(bystander.get("/").body.size(), unswallowable);
  }
}

}  // namespace
}  // namespace spillway::test
