#include "sql/sqlite.hpp"

#include <spillway/this_thread.hpp>

namespace spillway::sql {
namespace {

constexpr int primary(int extended_code) { return extended_code & 0xff; }

int bind_value(sqlite3_stmt* statement, int number, const Value& value) {
  const int index = sqlite3_bind_parameter_index(statement, ('$' + std::to_string(number)).c_str());
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  return sqlite3_bind_int64(statement, index, std::get<std::int64_t>(value));
}

Row current_row(sqlite3_stmt* statement) {
  Row row;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    const unsigned char* const text = sqlite3_column_text(statement, column);
    row.emplace_back(text, text + sqlite3_column_bytes(statement, column));
  }
  return row;
}

}  // namespace

SqliteSession::SqliteSession(SqliteFile& file) : file_(file) {
  constexpr int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
  constexpr int steps_between_looks = 10'000;
  // SQLite would take it for an empty file, and overwrite it.
  if (std::error_code absent; std::filesystem::file_size(file.path, absent) == 1) {
    throw Unavailable("file is not a database");
  }
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(file.path.c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  if (code != SQLITE_OK) fail(code);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  const auto is_over = [](void* patience) { return static_cast<Patience*>(patience)->is_over() ? 1 : 0; };
  sqlite3_progress_handler(handle, steps_between_looks, is_over, &patience_);
}

void SqliteSession::adopt(const Patience& patience) {
  run("PRAGMA journal_mode = WAL", {}, patience);
  run("PRAGMA synchronous = FULL", {}, patience);
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

// The wait for another process is here and not in a busy handler, which SQLite skips in some cases, such as
// two processes that turn on the write-ahead log together.
Rows SqliteSession::run(Statement statement, Values values, const Patience& patience) {
  patience_ = patience;
  while (true) {
    Rows rows;
    const int code = attempt(statement, values, rows);
    if (code == SQLITE_DONE) return rows;
    if (primary(code) != SQLITE_BUSY && code != SQLITE_INTERRUPT) fail(code);
    if (patience.is_over()) patience.give_up();
    this_thread::sleep_for(std::chrono::milliseconds(1), patience.stop);
  }
}

int SqliteSession::attempt(Statement statement, Values values, Rows& rows) {
  auto& prepared = prepared_[statement.text];
  int code = SQLITE_OK;
  if (!prepared) {
    sqlite3_stmt* fresh = nullptr;
    code = sqlite3_prepare_v3(handle_.get(), statement.text, -1, SQLITE_PREPARE_PERSISTENT, &fresh, nullptr);
    prepared.reset(fresh);
  }
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> running(prepared.get(), sqlite3_reset);
  for (int number = 1; const Value& value : values) {
    if (code == SQLITE_OK) code = bind_value(running.get(), number++, value);
  }
  if (code != SQLITE_OK) return code;
  while ((code = sqlite3_step(running.get())) == SQLITE_ROW) rows.push_back(current_row(running.get()));
  return code;
}

void SqliteSession::fail(int code) {
  const std::string message = sqlite3_errmsg(handle_.get());
  // A quota or a limit on the size of files shows as a failed write.
  if (code == SQLITE_FULL || code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_SHMSIZE) {
    throw StorageFull(message);
  }
  switch (primary(code)) {
    case SQLITE_CANTOPEN:
    case SQLITE_CORRUPT:
    case SQLITE_IOERR:
    case SQLITE_NOTADB:
    case SQLITE_READONLY:
      has_failed_ = true;
      throw Unavailable(message);
    default:
      throw std::runtime_error("SQLite: " + message);
  }
}

bool SqliteSession::is_broken() const noexcept {
  return has_failed_ || sqlite3_get_autocommit(handle_.get()) == 0;
}

void SqliteSession::begin(const Patience& patience) {
  turn_to_write_ = file_.writer.acquire(patience.stop);
  run("BEGIN IMMEDIATE", {}, patience);
}

void SqliteSession::commit(const Patience& patience) {
  run("COMMIT", {}, patience);
  turn_to_write_.reset();
}

void SqliteSession::roll_back() noexcept {
  patience_ = {};
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  turn_to_write_.reset();
}

}  // namespace spillway::sql
