#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

#include "sql/patience.hpp"

namespace spillway::sql {

struct PostgresFree {
  void operator()(PGresult* result) const { PQclear(result); }
  void operator()(PGcancel* cancel) const { PQfreeCancel(cancel); }
  void operator()(PQconninfoOption* options) const { PQconninfoFree(options); }
  // Waits a moment for the server's process to end, so that a successor is never one connection too many.
  void operator()(PGconn* connection) const;
};

using PostgresResult = std::unique_ptr<PGresult, PostgresFree>;
using PostgresConnection = std::unique_ptr<PGconn, PostgresFree>;

// libpq's last message, on one line.
std::string error_of(const PGconn* connection);

// A connection through libpq's asynchronous calls, so that no wait outlasts its patience, even for a server
// that is frozen.
class PostgresLink {
 public:
  explicit PostgresLink(PostgresConnection connection);

  [[nodiscard]] PGconn* get() const { return connection_.get(); }
  // Whether a command could be sent now, and no cancel that is still on its way could hit it.
  [[nodiscard]] bool is_ready() const;

  // Takes what a PQsend call returned, and waits for the answer, which may be an error. Throws Unanswered if
  // the connection is lost. If patience ends first, it cancels the command and gives up.
  PostgresResult await(int was_sent, const Patience& patience);

 private:
  // False if patience ended first.
  bool receive(PostgresResult& last, const Patience& patience);
  void cancel();
  [[noreturn]] void lose() const;

  PostgresConnection connection_;
  bool is_cancel_pending_ = false;
};

}  // namespace spillway::sql
