#pragma once

#include <functional>

#include <spillway/connection_pool.hpp>

#include "sql/session.hpp"

namespace spillway::sql {

using SessionPool = ConnectionPool<Session>;

// Statements to be applied together or not at all. The two functions may be called on another thread.
struct Write {
  // It may run again, if an earlier run was rolled back.
  std::function<void(Session&, const Patience&)> work;
  // Asked after the work. If it is false, that is rolled back.
  std::function<bool()> may_commit;
  std::stop_token stop;     // until then
  Instant commit_by;        // after which its outcome is unknown
  std::string_view holder;  // of the connection, for warnings
};

// Any thread may call it.
class Writer {
 public:
  virtual ~Writer() = default;

  // Returns once the write is durable. Throws as a Session does, or OutcomeUnknown.
  virtual void apply(const Write& write) = 0;
};

// For a database that takes several writers at once: each has a connection and a transaction of its own.
class DirectWriter final : public Writer {
 public:
  explicit DirectWriter(SessionPool& sessions) : sessions_(sessions) {}

  void apply(const Write& write) override {
    const Patience patience{write.stop};
    const SessionPool::Lease session = sessions_.acquire(write.stop, write.holder);
    Transaction transaction(*session, patience);
    write.work(*session, patience);
    if (!write.may_commit()) throw Stopped();
    transaction.commit({.until = write.commit_by});
  }

 private:
  SessionPool& sessions_;
};

}  // namespace spillway::sql
