#pragma once

#include <string>
#include <unordered_map>

#include "sql/postgres_link.hpp"
#include "sql/session.hpp"

namespace spillway::sql {

// Behind a pooler such as PgBouncer, each transaction may run on another of the server's connections, which
// other programs share. There it leaves no setting and no prepared statement behind.
class PostgresSession final : public Session {
 public:
  PostgresSession(PostgresConnection connection, const Patience& patience);

  Rows run(Statement statement, Values values, const Patience& patience) override;
  [[nodiscard]] bool is_broken() const noexcept override;

 private:
  void begin(const Patience& patience) override;
  void commit(const Patience& patience) override;
  void roll_back() noexcept override;

  void apply_settings(const Patience& patience);
  const std::string& name_of_prepared(Statement statement, const Patience& patience);
  // For fixed commands that have no plan to prepare.
  PostgresResult command(Statement statement, const Patience& patience);
  PostgresResult succeed(int was_sent, const Patience& patience);
  [[noreturn]] void fail(const PGresult* result);

  PostgresLink link_;
  std::unordered_map<const char*, std::string> prepared_;
  bool is_pooled_ = false;
  bool can_check_client_ = true;
  bool has_failed_ = false;
};

}  // namespace spillway::sql
