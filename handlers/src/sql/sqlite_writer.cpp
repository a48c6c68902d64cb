#include "sql/sqlite_writer.hpp"

#include <optional>

#include <spillway/this_thread.hpp>

namespace spillway::sql {
namespace {

SqliteSession& as_sqlite(const SessionPool::Lease& lease) { return static_cast<SqliteSession&>(*lease); }

}  // namespace

void SqliteWriter::apply(const Write& write) {
  Job job{write};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&job);
  changed_.wait(lock, write.stop, [&] { return job.state == Job::State::done || !has_leader_; });
  if (job.state != Job::State::waiting) {
    changed_.wait(lock, [&] { return job.state == Job::State::done; });
  } else if (has_leader_) {
    std::erase(waiting_, &job);
    throw Stopped();
  } else {
    has_leader_ = true;
    lock.unlock();
    lead(job);
  }
  if (job.error) std::rethrow_exception(job.error);
}

// Others' jobs are taken only once the transaction has begun. So the leader's own stop or timeout ends no job
// but its own, and the next in line takes over.
void SqliteWriter::lead(Job& own) {
  std::vector<Job*> batch;
  try {
    const SessionPool::Lease session = begin(own.write);
    {
      const std::scoped_lock lock(mutex_);
      batch.swap(waiting_);
      for (Job* job : batch) job->state = Job::State::taken;
    }
    apply_batch(as_sqlite(session), batch);
    as_sqlite(session).checkpoint_if_due();
  } catch (...) {
    own.error = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  std::erase(waiting_, &own);
  for (Job* job : batch) job->state = Job::State::done;
  has_leader_ = false;
  changed_.notify_all();
}

// While another process has the write lock, the place goes to whoever wants it.
SessionPool::Lease SqliteWriter::begin(const Write& own) {
  std::optional<SessionPool::Lease> session;
  while (true) {
    if (!session) session = sessions_.acquire(own.stop, own.holder);
    if (as_sqlite(*session).try_begin()) return *std::move(session);
    if (places_.stats().waiters > 0) session.reset();
    if (!this_thread::sleep_for(std::chrono::milliseconds(1), own.stop)) throw Stopped();
  }
}

// The session has begun. This leaves each job committed, or with its error.
void SqliteWriter::apply_batch(SqliteSession& session, std::span<Job* const> jobs) noexcept {
  const auto fail = [jobs] {
    for (Job* job : jobs) job->error = std::current_exception();
  };
  try {
    Transaction transaction(session);
    for (Job* job : jobs) apply_in_savepoint(session, *job);
    transaction.commit({});
    return;
  } catch (const OutcomeUnknown&) {
    fail();
    return;
  } catch (...) {
    fail();
  }
  // All were rolled back, perhaps for the sake of one, such as the only one too large for the disk.
  for (std::size_t index = 0; jobs.size() > 1 && index < jobs.size(); ++index) {
    Job& job = *jobs[index];
    try {
      session.begin({.until = job.write.commit_by});
      job.error = nullptr;
      apply_batch(session, jobs.subspan(index, 1));
    } catch (...) {
      job.error = std::current_exception();
    }
  }
}

// A statement is not interrupted for a stop, since SQLite would then roll back the whole transaction. Throws
// if an error has done that.
void SqliteWriter::apply_in_savepoint(SqliteSession& session, Job& job) {
  session.run("SAVEPOINT job", {}, {});
  try {
    job.write.work(session, {});
    if (!job.write.may_commit()) throw Stopped();
  } catch (...) {
    if (!session.is_in_transaction()) throw;
    job.error = std::current_exception();
    session.run("ROLLBACK TO job", {}, {});
  }
  session.run("RELEASE job", {}, {});
}

}  // namespace spillway::sql
