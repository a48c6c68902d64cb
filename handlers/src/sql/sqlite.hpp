#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <unordered_map>

#include "sql/session.hpp"

namespace spillway::sql {

class SqliteSession final : public Session {
 public:
  // Makes the file if there is none. One that exists is not changed before the first write or adopt(). The
  // path must be absolute, so that SQLite never takes it for a URI.
  explicit SqliteSession(const std::filesystem::path& path);
  // For a disk so full that the log's index cannot be made. This session only reads, with an index in its own
  // memory. SQLite would make any other that is opened meanwhile read-only too. So it holds the turn to open
  // one, and is good for one use.
  SqliteSession(const std::filesystem::path& path, Downstream::Place turn_to_open);

  // For a file that is known to be ours: turns on the write-ahead log, so that readers never wait.
  void adopt(const Patience& patience);

  Rows run(Statement statement, Values values, const Patience& patience) override;
  [[nodiscard]] bool is_broken() const noexcept override;

  void begin(const Patience& patience) override;
  // False if another connection is writing.
  [[nodiscard]] bool try_begin();
  [[nodiscard]] bool is_in_transaction() const noexcept { return sqlite3_get_autocommit(handle_.get()) == 0; }
  // After a commit: copies a long log into the file. A failure leaves that for the next call.
  void checkpoint_if_due() noexcept;

 private:
  struct Close {
    void operator()(sqlite3* handle) const { sqlite3_close(handle); }
    void operator()(sqlite3_stmt* handle) const { sqlite3_finalize(handle); }
  };

  void open(const std::string& name, int flags);
  void commit(const Patience& patience) override;
  void roll_back() noexcept override;

  // Returns SQLite's code, which is SQLITE_DONE if all went well.
  int attempt(Statement statement, Values values, Rows& rows);
  [[noreturn]] void fail(int code);

  std::optional<Downstream::Place> turn_to_open_;  // first, so that it is given back after the close
  std::unique_ptr<sqlite3, Close> handle_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Close>> prepared_;
  Patience patience_;     // of the statement that runs
  int pages_in_log_ = 0;  // at its last commit
  bool has_failed_ = false;
};

}  // namespace spillway::sql
