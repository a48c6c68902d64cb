#pragma once

#include <memory>

#include <handlers/demo.hpp>

#include "sql/writer.hpp"

namespace spillway::demo {

// The database of /items, with one connection for each of the places of `db`. Any thread may call it.
class Database {
 public:
  // Throws std::runtime_error if it cannot be used. A SQLite file that does not exist yet is left for the
  // first request to make.
  Database(Server& server, Downstream& db, const DemoOptions& options);

  [[nodiscard]] bool is_postgres() const { return address_.is_postgres(); }
  [[nodiscard]] bool exists() const;

  sql::Rows read(sql::Statement statement, sql::Values values, const std::stop_token& stop,
                 std::string_view holder);
  void write(const sql::Write& write) { writer_->apply(write); }

 private:
  void check_at_start();

  DatabaseAddress address_;
  sql::SessionPool sessions_;
  std::unique_ptr<sql::Writer> writer_;
};

}  // namespace spillway::demo
