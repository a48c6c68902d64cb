#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <vector>

#include "sql/sqlite.hpp"
#include "sql/writer.hpp"

namespace spillway::sql {

// SQLite has one writer at a time, and most of a write's time is the sync of its commit. So writes wait here,
// holding no connection, and one of their threads applies all that are waiting in one transaction.
class SqliteWriter final : public Writer {
 public:
  // The pool's sessions must be SqliteSessions, and `places` its downstream.
  SqliteWriter(SessionPool& sessions, const Downstream& places) : sessions_(sessions), places_(places) {}

  void apply(const Write& write) override;

 private:
  struct Job {
    enum class State : std::uint8_t { waiting, taken, done };

    const Write& write;
    State state = State::waiting;
    std::exception_ptr error{};
  };

  void lead(Job& own);
  SessionPool::Lease begin(const Write& own);
  static void apply_batch(SqliteSession& session, std::span<Job* const> jobs) noexcept;
  static void apply_in_savepoint(SqliteSession& session, Job& job);

  SessionPool& sessions_;
  const Downstream& places_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Job*> waiting_;
  bool has_leader_ = false;
};

}  // namespace spillway::sql
