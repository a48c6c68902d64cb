#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>

#include <spillway/connection_pool_options.hpp>
#include <spillway/downstream.hpp>

namespace spillway::detail {

// All of a ConnectionPool that does not depend on the type of its connections.
class Lender {
  class Impl;
  struct Record;

 public:
  struct Hooks {
    std::function<std::shared_ptr<void>(const std::stop_token&)> open;
    std::function<bool(void*, const std::stop_token&)> check;
    std::function<bool(const void*)> is_broken;  // may be empty
  };

  class Loan {
   public:
    [[nodiscard]] void* connection() const noexcept;
    void discard() noexcept;

   private:
    friend class Lender;

    struct Return {
      Impl* impl;
      void operator()(Record* record) const noexcept;
    };

    Loan(Record* record, Impl* impl) : record_(record, {impl}) {}

    std::unique_ptr<Record, Return> record_;
  };

  Lender(Downstream& downstream, Hooks hooks, ConnectionPoolOptions options);
  ~Lender();
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;

  Loan lend(const std::stop_token& stop, std::string_view holder);
  void tend(Instant now);
  [[nodiscard]] ConnectionPoolStats stats() const;

 private:
  std::unique_ptr<Impl> impl_;
  std::shared_ptr<void> guard_;  // last, so that it is released while the connections still work
};

}  // namespace spillway::detail
