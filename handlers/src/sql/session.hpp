#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sql/patience.hpp"

namespace spillway::sql {

// One statement, with parameters $1, $2 and so on. Only a literal makes one, so no input can become SQL.
struct Statement {
  consteval Statement(const char* literal) : text(literal) {}

  const char* text;
};

using Value = std::variant<std::int64_t, std::string_view>;
using Values = std::initializer_list<Value>;
using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

// A connection to either database, for one thread at a time. Its calls throw the errors of errors.hpp,
// Stopped, or std::runtime_error for a statement that the database refuses.
class Session {
 public:
  Session() = default;
  virtual ~Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Prepares the statement on its first use.
  virtual Rows run(Statement statement, Values values, const Patience& patience) = 0;
  [[nodiscard]] virtual bool is_broken() const noexcept = 0;

 private:
  friend class Transaction;

  virtual void begin(const Patience& patience) = 0;
  virtual void commit(const Patience& patience) = 0;
  // If there is a transaction. One that cannot be ended leaves the session broken.
  virtual void roll_back() noexcept = 0;
};

// Every write is in one of these. Since the commit is a step of its own, a failure before it is known to have
// changed nothing. The destructor rolls back what was not committed.
class Transaction {
 public:
  Transaction(Session& session, const Patience& patience) : Transaction(session) { session.begin(patience); }
  // For one that the session has begun.
  explicit Transaction(Session& session) : session_(session) {}
  ~Transaction() { session_.roll_back(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  // The patience must have no stop token.
  void commit(const Patience& patience) {
    try {
      session_.commit(patience);
    } catch (const Unanswered& failure) {
      throw OutcomeUnknown(failure.what());
    }
  }

 private:
  Session& session_;
};

}  // namespace spillway::sql
