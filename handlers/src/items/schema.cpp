#include "items/schema.hpp"

#include <algorithm>
#include <optional>

#include "sql/postgres.hpp"
#include "sql/postgres_connector.hpp"
#include "sql/sqlite.hpp"

namespace spillway::demo {
namespace {

constexpr std::int64_t schema_version = 1;
constexpr Duration time_to_open = std::chrono::seconds(5);

// The SQL in which the two databases differ.
struct Dialect {
  sql::Statement list_tables;                 // those that show whose database this is
  std::optional<sql::Statement> lock_schema;  // if a transaction alone does not keep other replicas out
  sql::Statement create_items;
};

// A file is ours alone, and AUTOINCREMENT keeps the id of a deleted item from being used again.
constexpr Dialect sqlite_dialect{.list_tables = "SELECT name FROM sqlite_schema",
                                 .lock_schema = std::nullopt,
                                 .create_items = R"(CREATE TABLE items (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      name TEXT NOT NULL,
      stock INTEGER NOT NULL CHECK (stock BETWEEN 0 AND 2147483647)) STRICT)"};

// A database may be shared with tables of other names.
constexpr Dialect postgres_dialect{
    .list_tables = R"(SELECT relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
      WHERE nspname = current_schema() AND relname IN ('items', 'spillway_schema'))",
    .lock_schema = sql::Statement("SELECT pg_advisory_xact_lock(hashtext('spillway_schema'))"),
    .create_items = R"(CREATE TABLE items (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      name text NOT NULL,
      stock integer NOT NULL CHECK (stock >= 0)))"};

// False if the database is empty.
bool has_schema(sql::Session& session, const Dialect& dialect, const sql::Patience& patience) {
  const sql::Rows tables = session.run(dialect.list_tables, {}, patience);
  if (tables.empty()) return false;
  if (std::ranges::count(tables, sql::Row{"spillway_schema"}) == 0) {
    throw sql::Unavailable("it is not Spillway's: it has '" + tables[0][0] + "', and no spillway_schema");
  }
  const std::string found = session.run("SELECT max(version) FROM spillway_schema", {}, patience)[0][0];
  if (const std::string known = std::to_string(schema_version); found != known) {
    throw sql::Unavailable("its schema has version '" + found + "', and this program knows only " + known);
  }
  return true;
}

void ensure_schema(sql::Session& session, const Dialect& dialect, const sql::Patience& patience) {
  if (has_schema(session, dialect, patience)) return;
  try {
    sql::Transaction transaction(session, patience);
    if (dialect.lock_schema) session.run(*dialect.lock_schema, {}, patience);
    if (has_schema(session, dialect, patience)) return;  // another replica came first
    session.run(dialect.create_items, {}, patience);
    session.run("CREATE TABLE spillway_schema (version integer NOT NULL)", {}, patience);
    session.run("INSERT INTO spillway_schema VALUES ($1)", {schema_version}, patience);
    transaction.commit({.until = patience.until});
  } catch (const sql::OutcomeUnknown& failure) {
    throw sql::Unavailable(failure.what());  // the request's own write was never tried
  }
}

std::unique_ptr<sql::Session> open_postgres(sql::PostgresConnector& connector, const std::stop_token& stop) {
  sql::PostgresConnection connection = connector.connect(stop);
  const auto patience = sql::Patience::at_most(time_to_open, stop);
  auto session = std::make_unique<sql::PostgresSession>(std::move(connection), patience);
  ensure_schema(*session, postgres_dialect, patience);
  return session;
}

std::unique_ptr<sql::Session> open_sqlite(const std::filesystem::path& path, Downstream::Place turn,
                                          const std::stop_token& stop) {
  const auto patience = sql::Patience::at_most(time_to_open, stop);
  try {
    auto session = std::make_unique<sql::SqliteSession>(path);
    ensure_schema(*session, sqlite_dialect, patience);
    session->adopt(patience);
    return session;
  } catch (const sql::StorageFull&) {
    auto reader = std::make_unique<sql::SqliteSession>(path, std::move(turn));
    if (!has_schema(*reader, sqlite_dialect, patience)) throw;
    return reader;
  }
}

}  // namespace

SessionOpener session_opener(const DatabaseAddress& address) {
  if (address.is_postgres()) {
    const auto connector = std::make_shared<sql::PostgresConnector>(address.with_password());
    return [connector](const std::stop_token& stop) { return open_postgres(*connector, stop); };
  }
  const auto turns = std::make_shared<Downstream>(
      DownstreamOptions{.name = "opening SQLite", .capacity = 1, .timeout = {}, .order = Order::fifo});
  return [turns, path = std::filesystem::absolute(address.shown())](const std::stop_token& stop) {
    return open_sqlite(path, turns->acquire(stop), stop);
  };
}

}  // namespace spillway::demo
