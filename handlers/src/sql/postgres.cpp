#include "sql/postgres.hpp"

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

}  // namespace

PostgresSession::PostgresSession(const std::string& url, const Patience& patience) : link_(url, patience) {
  const char* const encoding = PQparameterStatus(link_.get(), "server_encoding");
  if (encoding && encoding != std::string_view("UTF8") && encoding != std::string_view("SQL_ASCII")) {
    throw Unavailable(std::string("its encoding is ") + encoding + ", and names in any script need UTF8");
  }
  // If this process dies or freezes, the server ends its statement and frees its locks.
  command("SET client_connection_check_interval = '1s'; SET idle_in_transaction_session_timeout = '10s'",
          patience);
  // Otherwise a query with LIMIT $n on a large table is planned anew at every call.
  command("SET plan_cache_mode = force_generic_plan", patience);
}

Rows PostgresSession::run(Statement statement, Values values, const Patience& patience) {
  const std::string& name = name_of_prepared(statement, patience);
  std::vector<std::string> texts;
  std::vector<const char*> parameters;
  texts.reserve(values.size());  // so that none moves
  parameters.reserve(values.size());
  for (const Value& value : values) parameters.push_back(texts.emplace_back(as_text(value)).c_str());
  const int was_sent = PQsendQueryPrepared(link_.get(), name.c_str(), static_cast<int>(parameters.size()),
                                           parameters.data(), nullptr, nullptr, 0);
  return rows_of(succeed(was_sent, patience).get());
}

bool PostgresSession::is_broken() const noexcept {
  return has_failed_ || !link_.is_ready() || PQtransactionStatus(link_.get()) != PQTRANS_IDLE;
}

// Whatever the server's default: at stricter levels, writers of one row fail instead of taking turns.
void PostgresSession::begin(const Patience& patience) {
  command("BEGIN ISOLATION LEVEL READ COMMITTED", patience);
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

const std::string& PostgresSession::name_of_prepared(Statement statement, const Patience& patience) {
  if (const auto found = prepared_.find(statement.text); found != prepared_.end()) return found->second;
  const std::string name = "spillway_" + std::to_string(++names_used_);
  succeed(PQsendPrepare(link_.get(), name.c_str(), statement.text, 0, nullptr), patience);
  return prepared_[statement.text] = name;
}

void PostgresSession::command(Statement statement, const Patience& patience) {
  succeed(PQsendQuery(link_.get(), statement.text), patience);
}

PostgresResult PostgresSession::succeed(int was_sent, const Patience& patience) {
  PostgresResult result = link_.await(was_sent, patience);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return result;

  constexpr std::string_view disk_full = "53100";
  constexpr std::string_view read_only = "25006";  // a former primary, after a failover
  constexpr std::string_view connection_errors = "08";
  constexpr std::string_view shutdowns = "57P";
  const std::string state = error_field(result.get(), PG_DIAG_SQLSTATE);
  const std::string message = error_field(result.get(), PG_DIAG_MESSAGE_PRIMARY);
  if (state == disk_full) throw StorageFull(message);
  if (state.empty() || state == read_only || state.starts_with(connection_errors) ||
      state.starts_with(shutdowns)) {
    has_failed_ = true;
    throw Unavailable(message.empty() ? PQresultErrorMessage(result.get()) : message);
  }
  throw std::runtime_error("PostgreSQL: " + message + " (" + state + ")");
}

}  // namespace spillway::sql
