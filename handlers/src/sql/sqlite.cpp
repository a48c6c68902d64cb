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

std::string as_uri(const std::filesystem::path& path) {
  std::string uri = "file:";
  for (const char letter : path.native()) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    const auto byte = static_cast<unsigned char>(letter);
    uri += {'%', digits[byte / 16], digits[byte % 16]};
  }
  return uri;
}

}  // namespace

SqliteSession::SqliteSession(const std::filesystem::path& path) {
  // SQLite would take it for an empty file, and overwrite it.
  if (std::error_code absent; std::filesystem::file_size(path, absent) == 1) {
    throw Unavailable("file is not a database");
  }
  open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
}

SqliteSession::SqliteSession(const std::filesystem::path& path, Downstream::Place turn_to_open)
    : turn_to_open_(std::move(turn_to_open)) {
  open(as_uri(path) + "?readonly_shm=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

void SqliteSession::open(const std::string& name, int flags) {
  constexpr int steps_between_looks = 10'000;
  sqlite3* handle = nullptr;
  const int code =
      sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, nullptr);
  handle_.reset(handle);
  if (code != SQLITE_OK) fail(code);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  const auto is_over = [](void* patience) { return static_cast<Patience*>(patience)->is_over() ? 1 : 0; };
  sqlite3_progress_handler(handle, steps_between_looks, is_over, &patience_);
  // This takes the place of SQLite's automatic checkpoints.
  const auto note_pages = [](void* pages_in_log, sqlite3*, const char*, int pages) {
    *static_cast<int*>(pages_in_log) = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle, note_pages, &pages_in_log_);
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
    case SQLITE_CONSTRAINT:
    case SQLITE_ERROR:
    case SQLITE_MISMATCH:
    case SQLITE_MISUSE:
    case SQLITE_RANGE:
    case SQLITE_TOOBIG:
      throw std::runtime_error("SQLite: " + message);
    default:  // the file, the disk, its locks or the memory
      has_failed_ = true;
      throw Unavailable(message);
  }
}

bool SqliteSession::is_broken() const noexcept { return has_failed_ || turn_to_open_ || is_in_transaction(); }

void SqliteSession::begin(const Patience& patience) { run("BEGIN IMMEDIATE", {}, patience); }

bool SqliteSession::try_begin() {
  if (turn_to_open_) throw StorageFull("there is no room for the index of the write-ahead log");
  patience_ = {};
  Rows none;
  const int code = attempt("BEGIN IMMEDIATE", {}, none);
  if (code != SQLITE_DONE && primary(code) != SQLITE_BUSY) fail(code);
  return code == SQLITE_DONE;
}

// A commit is the last page that is written to the log. If a later step fails, such as the sync or the update
// of the index, a recovery may still find that page.
void SqliteSession::commit(const Patience& patience) {
  patience_ = patience;
  Rows none;
  const int code = attempt("COMMIT", {}, none);
  if (code == SQLITE_DONE) return;
  if (primary(code) == SQLITE_BUSY) {  // only before adopt(), when readers keep a writer out
    run("COMMIT", {}, patience);
    return;
  }
  if (code == SQLITE_FULL || code == SQLITE_IOERR_WRITE || primary(code) == SQLITE_CONSTRAINT) fail(code);
  has_failed_ = true;
  throw Unanswered(sqlite3_errmsg(handle_.get()));
}

void SqliteSession::roll_back() noexcept {
  patience_ = {};
  if (is_in_transaction()) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

// Before 3.51.3, SQLite may lose pages if one connection's commit restarts the log just as another begins a
// checkpoint. So this session holds the write lock, which keeps every process from committing, while a second
// one does the copying. SQLite's own modes that take that lock go on without it when it is busy.
void SqliteSession::checkpoint_if_due() noexcept try {
  constexpr int long_log = 1000;  // as for the automatic ones
  if (pages_in_log_ < long_log) return;
  SqliteSession copier(sqlite3_db_filename(handle_.get(), "main"));
  const Patience patience = Patience::at_most(std::chrono::milliseconds(100));
  copier.run("PRAGMA synchronous = FULL", {}, patience);
  const Transaction write_lock(*this, patience);
  copier.run("PRAGMA wal_checkpoint(PASSIVE)", {}, patience);
  pages_in_log_ = 0;
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the log is whole, and the next call tries
                                   // again.
}

}  // namespace spillway::sql
