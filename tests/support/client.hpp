#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace spillway::test {

class TlsSession;

enum class Scheme : std::uint8_t { http, https };

// A port on loopback, and how to connect to it.
struct Address {
  Address(std::uint16_t number = 0, Scheme spoken = Scheme::http) : port(number), scheme(spoken) {}

  // As another client: from 127.0.0.`host`.
  [[nodiscard]] Address from(std::uint8_t host) const {
    Address other = *this;
    other.source = host;
    return other;
  }

  std::uint16_t port;
  Scheme scheme;
  std::uint8_t source = 1;
  int tls_version = 0;     // as for TlsSession
  int receive_buffer = 0;  // in place of the kernel's, which grows to many megabytes
};

struct Reply {
  int status = 0;
  std::string head;                                 // as it was sent
  std::multimap<std::string, std::string> headers;  // by their names in lower case
  std::string body;                                 // with its chunks joined

  // Empty if there is none.
  [[nodiscard]] std::string header(const std::string& lower_case_name) const;
  [[nodiscard]] nlohmann::json json() const;
  // Such as "503 rejected" for a problem, and "200" for anything else.
  [[nodiscard]] std::string verdict() const;
};

// `headers` are whole lines, each with its CRLF.
std::string request(std::string_view method, std::string_view target, std::string_view body = {},
                    std::string_view headers = {});

// A blocking connection to loopback that sends exactly the bytes that it is given. It shares no code with the
// server. Whatever does not go as asked, or takes longer than `patience`, throws.
class Client {
 public:
  explicit Client(const Address& address);
  Client(Client&& other) noexcept;
  Client& operator=(Client&&) = delete;
  ~Client();

  void send(std::string_view bytes);
  // The bytes and the end of the connection arrive together, however the test is scheduled.
  void send_and_half_close(std::string_view bytes);
  // Never waits. False if the server has not yet taken all of an earlier offer, and then these are not sent.
  bool offer(std::string_view bytes);

  Reply read_reply();
  // Of a reply to HEAD, or of one whose body is to be read piece by piece.
  Reply read_head();
  // Empty for the last chunk.
  std::string read_chunk();
  std::string read_exactly(std::size_t count);
  std::string read_to_end();

  Reply ask(std::string_view bytes);
  Reply get(std::string_view target) { return ask(request("GET", target)); }

  // Whether a read would return at once.
  [[nodiscard]] bool has_news();
  // Whether the server has closed or reset the connection, whatever is still to be read.
  [[nodiscard]] bool has_hung_up() const;
  // Waits, and says whether what comes next is the end of the connection.
  [[nodiscard]] bool is_closed_next();

  void half_close();
  void close();
  // Closes with a reset.
  void vanish();

  // Whether the end came as its scheme says that it should: over TLS, with close_notify.
  [[nodiscard]] bool has_ended_in_order() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void enqueue(std::string_view bytes);
  bool flush(int flags = 0);
  bool receive_more();
  void expect_more();
  std::string read_through(std::string_view terminator);

  int descriptor_;
  std::unique_ptr<TlsSession> tls_;
  std::string unsent_;
  std::string received_;
  bool has_ended_ = false;
};

// On a connection of its own.
Reply get(const Address& address, std::string_view target);

// The value of a series, written as in /metrics: R"(spillway_pool_workers{pool="default"})".
std::optional<double> metric(std::uint16_t admin_port, std::string_view series);

}  // namespace spillway::test
