#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "items/database.hpp"

namespace spillway::demo {

// What a write's client is told, in a form that can be stored.
struct StoredReply {
  int status = 0;
  std::string location{};
  std::string body{};
  bool is_repeat = false;
};

// The request's Idempotency-Key, if it has one. Throws a 400 if that is malformed.
std::optional<std::string> idempotency_key(const Request& request);

// The keys that writes came with, and their replies. Any thread may call it.
//
// Their table is made when the first key comes, and the schema's version stays as it is. So a database that
// sees no key is never changed, and programs that know of no keys can go on sharing one that does.
class IdempotencyKeys {
 public:
  // Old keys are removed each minute, on a thread of its own.
  IdempotencyKeys(Server& server, Database& database, bool removes_old_ones);

  // Within a transaction: the reply that the key has, or else that of `write`, which is stored with it. While
  // another transaction has the key, it waits. Throws a 422 if the key came with another `request`.
  StoredReply once(sql::Session& session, const sql::Patience& patience, const std::string& key,
                   const std::string& request, const std::function<StoredReply()>& write);
  // After that transaction has ended. Until one has committed, each looks for the table.
  void note_outcome(bool has_committed) { has_table_ = has_committed; }

 private:
  struct Dialect;

  void ensure_table(sql::Session& session, const sql::Patience& patience) const;
  void remove_old_ones(const std::stop_token& stop);

  Server& server_;
  Database& database_;
  const Dialect& dialect_;
  std::atomic<bool> has_table_ = false;
  std::jthread remover_;
};

}  // namespace spillway::demo
