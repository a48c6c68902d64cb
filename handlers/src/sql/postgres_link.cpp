#include "sql/postgres_link.hpp"

#include <fcntl.h>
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

constexpr timeval time_between_looks{.tv_sec = 0, .tv_usec = 10'000};  // at the stop token, during a wait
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

// libpq's reads and writes then do the waiting, and it takes their timeouts for "not yet". To poll the socket
// instead would cost a system call more, and would not see bytes that libpq has left inside OpenSSL.
bool make_block_briefly(int socket) {
  const auto set_timeout = [socket](int option) {
    return setsockopt(socket, SOL_SOCKET, option, &time_between_looks, sizeof time_between_looks) == 0;
  };
  return set_timeout(SO_RCVTIMEO) && set_timeout(SO_SNDTIMEO) &&
         fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) & ~O_NONBLOCK) == 0;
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
  if (PQsetnonblocking(get(), 1) != 0 || !make_block_briefly(PQsocket(get()))) lose();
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

bool PostgresLink::receive(PostgresResult& last, const Patience& patience) {
  while (true) {
    if (PQflush(get()) < 0 || PQstatus(get()) == CONNECTION_BAD) lose();
    while (PQisBusy(get()) == 0) {
      PostgresResult next(PQgetResult(get()));
      if (!next) return true;
      last = std::move(next);
    }
    if (patience.is_over()) return false;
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
