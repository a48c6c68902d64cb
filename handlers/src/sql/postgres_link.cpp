#include "sql/postgres_link.hpp"

#include <fcntl.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>
#include <sstream>
#include <thread>

namespace spillway::sql {
namespace {

using namespace std::chrono_literals;

constexpr int ms_between_looks = 10;       // at the stop token, during a wait
constexpr Duration time_to_finish = 20ms;  // most statements end sooner than a cancel would arrive
constexpr Duration time_to_cancel = 500ms;
constexpr int ms_to_hang_up = 250;

// PQcancel waits for the server without limit, so it gets a thread that nobody has to join. These cannot pile
// up: a connection whose cancel hangs is dropped, and a server in that state gives no new ones.
std::future<void> send_cancel(PGconn* connection) {
  std::packaged_task<void()> send(
      [cancel = std::unique_ptr<PGcancel, PostgresFree>(PQgetCancel(connection))] {
        std::array<char, 256> complaint{};
        PQcancel(cancel.get(), complaint.data(), complaint.size());
      });
  std::future<void> sent = send.get_future();
  std::thread(std::move(send)).detach();
  return sent;
}

}  // namespace

void PostgresFree::operator()(PGconn* connection) const {
  pollfd socket{.fd = fcntl(PQsocket(connection), F_DUPFD_CLOEXEC, 0), .events = POLLRDHUP, .revents = 0};
  PQfinish(connection);
  if (socket.fd < 0) return;
  shutdown(socket.fd, SHUT_WR);
  poll(&socket, 1, ms_to_hang_up);
  close(socket.fd);
}

// It has a line for each host that was tried, and indented hints between them.
std::string error_of(const PGconn* connection) {
  std::istringstream lines(PQerrorMessage(connection));
  std::string message;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('\t')) message += (message.empty() ? "" : "; ") + line;
  }
  return message;
}

PostgresLink::PostgresLink(PostgresConnection connection) : connection_(std::move(connection)) {
  PQsetNoticeProcessor(get(), [](void*, const char*) {}, nullptr);  // or libpq would print them
  if (PQsetnonblocking(get(), 1) != 0) lose();
}

bool PostgresLink::is_ready() const {
  const PGTransactionStatusType status = PQtransactionStatus(get());
  return !is_cancel_pending_ && status != PQTRANS_ACTIVE && status != PQTRANS_UNKNOWN;
}

PostgresResult PostgresLink::await(int was_sent, const Patience& patience) {
  if (was_sent == 0) lose();
  PostgresResult result;
  if (receive(result, patience) || receive(result, Patience::at_most(time_to_finish))) return result;
  cancel();
  patience.give_up();
}

// libpq may leave a part of a TLS record inside OpenSSL, and the socket does not tell of that.
void PostgresLink::wait_briefly_for(short events) const {
  const auto* const tls = static_cast<const SSL*>(PQsslStruct(get(), "OpenSSL"));
  if (tls != nullptr && SSL_pending(tls) > 0) return;
  pollfd socket{.fd = PQsocket(get()), .events = events, .revents = 0};
  poll(&socket, 1, ms_between_looks);
}

bool PostgresLink::receive(PostgresResult& last, const Patience& patience) {
  while (true) {
    const int unsent = PQflush(get());
    if (unsent < 0 || PQstatus(get()) == CONNECTION_BAD) lose();
    while (PQisBusy(get()) == 0) {
      PostgresResult next(PQgetResult(get()));
      if (!next) return true;
      last = std::move(next);
    }
    if (patience.is_over()) return false;
    wait_briefly_for(unsent == 0 ? POLLIN : POLLIN | POLLOUT);
    if (PQconsumeInput(get()) == 0) lose();
  }
}

// If this does not end the command, the link stays unready.
void PostgresLink::cancel() {
  const Patience patience = Patience::at_most(time_to_cancel);
  is_cancel_pending_ = true;
  if (send_cancel(get()).wait_until(patience.until) != std::future_status::ready) return;
  is_cancel_pending_ = false;
  PostgresResult ignored;
  receive(ignored, patience);
}

void PostgresLink::lose() const { throw Unanswered(error_of(get())); }

}  // namespace spillway::sql
