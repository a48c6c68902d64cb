#include "sql/postgres.hpp"

#include <algorithm>
#include <array>

namespace spillway::sql {
namespace {

std::string as_text(const Value& value) {
  const auto* const number = std::get_if<std::int64_t>(&value);
  return number ? std::to_string(*number) : std::string(std::get<std::string_view>(value));
}

std::string error_field(const PGresult* result, int field) {
  const char* const text = PQresultErrorField(result, field);
  return text ? text : "";
}

Rows rows_of(const PGresult* result) {
  Rows rows(PQntuples(result), Row(PQnfields(result)));
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < PQnfields(result); ++column) {
      rows[row][column] = PQgetvalue(result, row, column);
    }
  }
  return rows;
}

// PostgreSQL's error codes, or the classes that begin them. The rest say that the statement or its data is
// wrong.
constexpr std::array disk_is_full{"53100"};
constexpr std::array timeouts{"57014", "55P03"};
constexpr std::array may_have_ended_either_way{"08", "40003"};
// Read-only, as after a failover; and prepared statements that a pooler has mixed up.
constexpr std::array session_is_useless{"25006", "26000", "42P05"};
// Deadlocks, lack of resources, objects in use, operators, the system, and internal errors.
constexpr std::array cannot_be_done_now{"40", "53", "55", "57", "58", "72", "XX"};

}  // namespace

PostgresSession::PostgresSession(PostgresConnection connection, const Patience& patience)
    : link_(std::move(connection)) {
  const char* const encoding = PQparameterStatus(link_.get(), "server_encoding");
  if (encoding && encoding != std::string_view("UTF8") && encoding != std::string_view("SQL_ASCII")) {
    throw Unavailable(std::string("its encoding is ") + encoding + ", and names in any script need UTF8");
  }
  // A pooler makes up the process id that it gives at the start.
  const Rows process = rows_of(command("SELECT pg_backend_pid()", patience).get());
  is_pooled_ = process[0][0] != std::to_string(PQbackendPID(link_.get()));
  apply_settings(patience);
}

// With the two about the client, the server ends our statement and frees our locks if this process dies or
// freezes. Behind a pooler, begin() sets them for each transaction.
void PostgresSession::apply_settings(const Patience& patience) {
  // A server on Windows refuses this one.
  const char* const check_client = is_pooled_
                                       ? "SELECT set_config('client_connection_check_interval', '1s', true)"
                                       : "SET client_connection_check_interval = '1s'";
  const PostgresResult checked = link_.await(PQsendQuery(link_.get(), check_client), patience);
  can_check_client_ = PQresultStatus(checked.get()) != PGRES_FATAL_ERROR;
  if (is_pooled_) return;
  // Without the second, a query with LIMIT $n on a large table is planned anew at every call.
  command("SET idle_in_transaction_session_timeout = '10s'; SET plan_cache_mode = force_generic_plan",
          patience);
}

Rows PostgresSession::run(Statement statement, Values values, const Patience& patience) {
  std::vector<std::string> texts;
  std::vector<const char*> parameters;
  texts.reserve(values.size());  // so that none moves
  parameters.reserve(values.size());
  for (const Value& value : values) parameters.push_back(texts.emplace_back(as_text(value)).c_str());
  const auto count = static_cast<int>(parameters.size());
  const int was_sent = is_pooled_
                           ? PQsendQueryParams(link_.get(), statement.text, count, nullptr, parameters.data(),
                                               nullptr, nullptr, 0)
                           : PQsendQueryPrepared(link_.get(), name_of_prepared(statement, patience).c_str(),
                                                 count, parameters.data(), nullptr, nullptr, 0);
  return rows_of(succeed(was_sent, patience).get());
}

bool PostgresSession::is_broken() const noexcept {
  return has_failed_ || !link_.is_ready() || PQtransactionStatus(link_.get()) != PQTRANS_IDLE;
}

// Whatever the server's default: at stricter levels, writers of one row fail instead of taking turns.
void PostgresSession::begin(const Patience& patience) {
  std::string commands = "BEGIN ISOLATION LEVEL READ COMMITTED";
  if (is_pooled_) commands += "; SET LOCAL idle_in_transaction_session_timeout = '10s'";
  if (is_pooled_ && can_check_client_) commands += "; SET LOCAL client_connection_check_interval = '1s'";
  succeed(PQsendQuery(link_.get(), commands.c_str()), patience);
}

void PostgresSession::commit(const Patience& patience) { command("COMMIT", patience); }

void PostgresSession::roll_back() noexcept {
  if (has_failed_ || !link_.is_ready() || PQtransactionStatus(link_.get()) == PQTRANS_IDLE) return;
  try {
    command("ROLLBACK", Patience::at_most(std::chrono::milliseconds(500)));
  } catch (const std::exception&) {
    has_failed_ = true;
  }
}

// The name follows from the text, so that wherever it is known, it stands for the same statement.
const std::string& PostgresSession::name_of_prepared(Statement statement, const Patience& patience) {
  if (const auto found = prepared_.find(statement.text); found != prepared_.end()) return found->second;
  const std::string name = "spillway_" + std::to_string(std::hash<std::string_view>()(statement.text));
  try {
    succeed(PQsendPrepare(link_.get(), name.c_str(), statement.text, 0, nullptr), patience);
  } catch (...) {
    has_failed_ |= patience.is_over();  // there is no telling whether the name was taken
    throw;
  }
  return prepared_[statement.text] = name;
}

PostgresResult PostgresSession::command(Statement statement, const Patience& patience) {
  return succeed(PQsendQuery(link_.get(), statement.text), patience);
}

PostgresResult PostgresSession::succeed(int was_sent, const Patience& patience) {
  PostgresResult result = link_.await(was_sent, patience);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) fail(result.get());
  return result;
}

// After an ERROR the transaction is rolled back, even if it was committing. Anything worse ends the session,
// perhaps after the commit.
void PostgresSession::fail(const PGresult* result) {
  const std::string state = error_field(result, PG_DIAG_SQLSTATE);
  const auto is_among = [&state](const auto& codes) {
    return std::ranges::any_of(codes, [&state](const char* code) { return state.starts_with(code); });
  };
  const std::string message = state.empty()
                                  ? error_of(link_.get())
                                  : error_field(result, PG_DIAG_MESSAGE_PRIMARY) + " (" + state + ")";
  const bool is_unanswered =
      error_field(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR" || is_among(may_have_ended_either_way);
  has_failed_ |= is_unanswered || is_among(session_is_useless);
  if (is_unanswered) throw Unanswered(message);
  if (is_among(disk_is_full)) throw StorageFull(message);
  if (is_among(timeouts)) throw TimedOut(message);
  if (is_among(session_is_useless) || is_among(cannot_be_done_now)) throw Unavailable(message);
  throw std::runtime_error("PostgreSQL: " + message);
}

}  // namespace spillway::sql
