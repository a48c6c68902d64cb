#include "support/client.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>
#include <utility>

#include "support/eventually.hpp"
#include "support/tls.hpp"

namespace spillway::test {
namespace {

[[noreturn]] void fail_call(const char* call) {
  throw std::system_error(errno, std::generic_category(), call);
}

template <class Value>
void set_option(int descriptor, int level, int name, const Value& value) {
  if (setsockopt(descriptor, level, name, &value, sizeof value) != 0) fail_call("setsockopt");
}

}  // namespace

std::string Reply::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

nlohmann::json Reply::json() const { return nlohmann::json::parse(body); }

std::string Reply::verdict() const {
  const bool is_problem = header("content-type") == "application/problem+json" && !body.empty();
  return std::to_string(status) + (is_problem ? " " + json().at("reason").get<std::string>() : "");
}

std::string request(std::string_view method, std::string_view target, std::string_view body,
                    std::string_view headers) {
  std::ostringstream text;
  text << method << ' ' << target << " HTTP/1.1\r\nHost: localhost\r\n" << headers;
  if (!body.empty()) text << "Content-Length: " << body.size() << "\r\n";
  text << "\r\n" << body;
  return text.str();
}

Client::Client(const Address& address) : descriptor_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  if (descriptor_ < 0) fail_call("socket");
  try {
    const timeval timeout{.tv_sec = patience.count(), .tv_usec = 0};
    set_option(descriptor_, SOL_SOCKET, SO_RCVTIMEO, timeout);
    set_option(descriptor_, SOL_SOCKET, SO_SNDTIMEO, timeout);
    set_option(descriptor_, IPPROTO_TCP, TCP_NODELAY, 1);
    if (address.receive_buffer > 0) set_option(descriptor_, SOL_SOCKET, SO_RCVBUF, address.receive_buffer);
    const sockaddr_in own{AF_INET, 0, {htonl(INADDR_LOOPBACK - 1 + address.source)}, {}};
    if (address.source != 1 && bind(descriptor_, reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0) {
      fail_call("bind");
    }
    const sockaddr_in peer{AF_INET, htons(address.port), {htonl(INADDR_LOOPBACK)}, {}};
    if (connect(descriptor_, reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0) {
      fail_call("connect");
    }

    if (address.scheme == Scheme::https) tls_ = std::make_unique<TlsSession>(address.tls_version);
    for (send({}); tls_ && !tls_->is_established(); send({})) {
      if (!receive_more()) throw std::runtime_error("the connection ended in the handshake");
    }
  } catch (...) {
    close();
    throw;
  }
}

Client::Client(Client&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      tls_(std::move(other.tls_)),
      unsent_(std::move(other.unsent_)),
      received_(std::move(other.received_)),
      has_ended_(other.has_ended_) {}

Client::~Client() { close(); }

void Client::enqueue(std::string_view bytes) {
  if (tls_) tls_->encrypt(bytes);
  unsent_ += tls_ ? tls_->take_output() : std::string(bytes);
}

bool Client::flush(int flags) {
  while (!unsent_.empty()) {
    const ssize_t sent = ::send(descriptor_, unsent_.data(), unsent_.size(), flags | MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN && flags == MSG_DONTWAIT) return false;
    if (sent < 0 && errno != EINTR) fail_call("send");
    unsent_.erase(0, std::max<ssize_t>(sent, 0));
  }
  unsent_.shrink_to_fit();
  return true;
}

// In pieces, or the server might time out while a large body is being encrypted.
void Client::send(std::string_view bytes) {
  do {
    const std::string_view piece = bytes.substr(0, 64UL << 10U);
    enqueue(piece);
    flush();
    bytes.remove_prefix(piece.size());
  } while (!bytes.empty());
}

void Client::send_and_half_close(std::string_view bytes) {
  enqueue(bytes);
  if (tls_) tls_->say_goodbye();
  enqueue({});
  flush(MSG_MORE);  // which holds the bytes back for the FIN
  shutdown(descriptor_, SHUT_WR);
}

bool Client::offer(std::string_view bytes) {
  if (!flush(MSG_DONTWAIT)) return false;
  enqueue(bytes);
  flush(MSG_DONTWAIT);
  return true;
}

bool Client::receive_more() {
  std::array<char, 65536> bytes;
  ssize_t count = 0;
  while ((count = recv(descriptor_, bytes.data(), bytes.size(), 0)) < 0) {
    if (errno != EINTR) fail_call("recv");
  }
  const std::string_view came(bytes.data(), count);
  if (tls_) {
    received_ += tls_->decrypt(came);
  } else {
    received_ += came;
  }
  has_ended_ = count == 0;
  return !has_ended_;
}

void Client::expect_more() {
  if (receive_more()) return;
  throw std::runtime_error("the connection ended early, after: " + received_.substr(0, 200));
}

std::string Client::read_exactly(std::size_t count) {
  while (received_.size() < count) expect_more();
  std::string bytes = received_.substr(0, count);
  received_.erase(0, count);
  return bytes;
}

std::string Client::read_through(std::string_view terminator) {
  while (received_.find(terminator) == std::string::npos) expect_more();
  return read_exactly(received_.find(terminator) + terminator.size());
}

Reply Client::read_head() {
  Reply reply;
  reply.head = read_through("\r\n\r\n");
  if (!reply.head.starts_with("HTTP/1.1 ")) throw std::runtime_error("this is not a reply: " + reply.head);
  reply.status = std::stoi(reply.head.substr(9));
  std::istringstream lines(reply.head.substr(reply.head.find('\n') + 1));
  for (std::string line; std::getline(lines, line) && line != "\r";) {
    std::string name = line.substr(0, line.find(": "));
    std::ranges::transform(name, name.begin(), [](char letter) { return std::tolower(letter); });
    reply.headers.emplace(name, line.substr(name.size() + 2, line.size() - name.size() - 3));
  }
  return reply;
}

std::string Client::read_chunk() {
  std::string chunk = read_exactly(std::stoul(read_through("\r\n"), nullptr, 16));
  if (read_exactly(2) != "\r\n") throw std::runtime_error("a chunk is longer than it said");
  return chunk;
}

std::string Client::read_to_end() {
  while (receive_more()) {
  }
  return std::exchange(received_, {});
}

Reply Client::read_reply() {
  Reply reply = read_head();
  if (reply.header("transfer-encoding") == "chunked") {
    for (std::string chunk = read_chunk(); !chunk.empty(); chunk = read_chunk()) reply.body += chunk;
  } else if (reply.headers.contains("content-length")) {
    reply.body = read_exactly(std::stoul(reply.header("content-length")));
  } else if (reply.status >= 200 && reply.status != 204 && reply.status != 304) {
    reply.body = read_to_end();
  }
  return reply;
}

Reply Client::ask(std::string_view bytes) {
  send(bytes);
  return read_reply();
}

// Over TLS, not all that arrives is news: there are session tickets too.
bool Client::has_news() {
  pollfd watched{.fd = descriptor_, .events = POLLIN, .revents = 0};
  while (received_.empty() && poll(&watched, 1, 0) > 0) {
    if ((watched.revents & POLLERR) != 0 || !receive_more()) return true;
  }
  return !received_.empty();
}

bool Client::has_hung_up() const {
  pollfd watched{.fd = descriptor_, .events = POLLRDHUP, .revents = 0};
  return poll(&watched, 1, 0) > 0;
}

bool Client::is_closed_next() {
  while (received_.empty() && receive_more()) {
  }
  return received_.empty();
}

bool Client::has_ended_in_order() const { return has_ended_ && (!tls_ || tls_->has_heard_goodbye()); }

void Client::half_close() { send_and_half_close({}); }

void Client::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

void Client::vanish() {
  if (descriptor_ < 0) return;
  set_option(descriptor_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  close();
}

Reply get(const Address& address, std::string_view target) { return Client(address).get(target); }

std::optional<double> metric(std::uint16_t admin_port, std::string_view series) {
  const std::string text = get(admin_port, "/metrics").body;
  const std::size_t at = text.find("\n" + std::string(series) + " ");
  if (at == std::string::npos) return std::nullopt;
  return std::stod(text.substr(at + series.size() + 2, 40));
}

}  // namespace spillway::test
