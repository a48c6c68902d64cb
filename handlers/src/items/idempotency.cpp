#include "items/idempotency.hpp"

#include <algorithm>

#include <spillway/this_thread.hpp>

namespace spillway::demo {

using namespace std::chrono_literals;

// Ages are by the database's clock, since the replicas' may differ. A key is stamped a little before its
// commit, and so is kept for a day and five minutes.
struct IdempotencyKeys::Dialect {
  sql::Statement find_table;
  std::optional<sql::Statement> lock_schema;
  sql::Statement create_table;
  sql::Statement find_old;
  sql::Statement remove_old;

  static const Dialect sqlite;
  static const Dialect postgres;
};

constinit const IdempotencyKeys::Dialect IdempotencyKeys::Dialect::sqlite{
    .find_table = "SELECT 1 FROM sqlite_schema WHERE name = 'spillway_keys'",
    .lock_schema = std::nullopt,
    .create_table = R"(CREATE TABLE spillway_keys (
      name TEXT PRIMARY KEY, request TEXT NOT NULL, status INTEGER, location TEXT, body TEXT,
      created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP) STRICT)",
    .find_old = "SELECT 1 FROM spillway_keys WHERE created < datetime('now', '-1445 minutes') LIMIT 1",
    .remove_old = R"(DELETE FROM spillway_keys WHERE name IN (
      SELECT name FROM spillway_keys WHERE created < datetime('now', '-1445 minutes') LIMIT 1000))"};

constinit const IdempotencyKeys::Dialect IdempotencyKeys::Dialect::postgres{
    .find_table = R"(SELECT 1 FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
      WHERE nspname = current_schema() AND relname = 'spillway_keys')",
    .lock_schema = sql::Statement("SELECT pg_advisory_xact_lock(hashtext('spillway_schema'))"),
    .create_table = R"(CREATE TABLE spillway_keys (
      name text COLLATE "C" PRIMARY KEY, request text NOT NULL, status integer, location text, body text,
      created timestamptz NOT NULL DEFAULT clock_timestamp()))",
    .find_old =
        "SELECT 1 FROM spillway_keys WHERE created < now() - interval '1445 minutes' ORDER BY created LIMIT "
        "1",
    .remove_old = R"(DELETE FROM spillway_keys WHERE name = ANY (ARRAY (
      SELECT name FROM spillway_keys WHERE created < now() - interval '1445 minutes'
      ORDER BY created LIMIT 1000 FOR UPDATE SKIP LOCKED)))"};

// The IETF's draft puts a key in quotes, and most clients do not.
std::optional<std::string> idempotency_key(const Request& request) {
  constexpr std::size_t longest = 255;
  auto key = request.header<std::optional<std::string>>("Idempotency-Key");
  if (!key) return std::nullopt;
  if (key->size() >= 2 && key->starts_with('"') && key->ends_with('"')) key = key->substr(1, key->size() - 2);
  const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
  if (!key->empty() && key->size() <= longest && std::ranges::all_of(*key, is_printable)) return key;
  throw HttpError({400, "bad_parameter",
                   "the header 'Idempotency-Key' must be 1 to 255 characters of printable ASCII",
                   "Idempotency-Key"});
}

IdempotencyKeys::IdempotencyKeys(Server& server, Database& database, bool removes_old_ones)
    : server_(server),
      database_(database),
      dialect_(database.is_postgres() ? Dialect::postgres : Dialect::sqlite) {
  if (!removes_old_ones) return;
  remover_ = std::jthread([this](const std::stop_token& stop) {
    this_thread::set_name("old-keys");
    // The first round is soon, for a program that never runs for long.
    for (Duration pause = 2s; this_thread::sleep_for(pause, stop); pause = 1min) remove_old_ones(stop);
  });
}

StoredReply IdempotencyKeys::once(sql::Session& session, const sql::Patience& patience,
                                  const std::string& key, const std::string& request,
                                  const std::function<StoredReply()>& write) {
  if (!has_table_) ensure_table(session, patience);
  constexpr sql::Statement claim =
      "INSERT INTO spillway_keys (name, request) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1";
  while (session.run(claim, {key, request}, patience).empty()) {
    sql::Rows rows = session.run("SELECT request, status, location, body FROM spillway_keys WHERE name = $1",
                                 {key}, patience);
    if (rows.empty()) continue;  // it has just been removed
    sql::Row& first = rows[0];
    if (first[0] != request) {
      throw HttpError({422, "idempotency_mismatch", "that Idempotency-Key came with another request"});
    }
    return {std::stoi(first[1]), std::move(first[2]), std::move(first[3]), true};
  }
  StoredReply reply = write();
  session.run("UPDATE spillway_keys SET status = $2, location = $3, body = $4 WHERE name = $1",
              {key, std::int64_t{reply.status}, reply.location, reply.body}, patience);
  return reply;
}

// It is made in the write's transaction, and so goes again if that is rolled back.
void IdempotencyKeys::ensure_table(sql::Session& session, const sql::Patience& patience) const {
  const auto is_there = [&] { return !session.run(dialect_.find_table, {}, patience).empty(); };
  if (is_there()) return;
  if (dialect_.lock_schema) session.run(*dialect_.lock_schema, {}, patience);
  if (is_there()) return;
  session.run(dialect_.create_table, {}, patience);
  session.run("CREATE INDEX spillway_keys_by_age ON spillway_keys (created)", {}, patience);
}

void IdempotencyKeys::remove_old_ones(const std::stop_token& stop) try {
  constexpr std::string_view holder = "the removal of old keys";
  const auto finds = [&](sql::Statement query) { return !database_.read(query, {}, stop, holder).empty(); };
  if (!database_.exists() || !finds(dialect_.find_table)) return;
  const auto remove = [this](sql::Session& session, const sql::Patience& patience) {
    session.run(dialect_.remove_old, {}, patience);
  };
  while (finds(dialect_.find_old) && this_thread::sleep_for(1ms, stop)) {
    database_.write({.work = remove,
                     .may_commit = [] { return true; },
                     .stop = stop,
                     .commit_by = Clock::now() + 30s,
                     .holder = holder});
  }
} catch (const std::exception& failure) {
  if (!stop.stop_requested())
    server_.log(LogLevel::warn, std::string("old keys were not removed: ") + failure.what());
}

}  // namespace spillway::demo
