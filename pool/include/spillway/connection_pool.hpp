#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>
#include <utility>

#include <spillway/connection_pool_options.hpp>
#include <spillway/detail/lender.hpp>
#include <spillway/downstream.hpp>

namespace spillway {

// Lends connections, or any other costly resource, one for each place of a Downstream. They are opened when
// none is idle, and closed by their destructor. No more are ever open than the downstream has places.
//
// Any thread may call it. The downstream must outlive the pool, and the pool its leases. If the downstream is
// a server's, then the last of the pools that were made for it before the start stops that server when it is
// destroyed, and waits for its handlers.
template <class Connection>
class ConnectionPool {
 public:
  // These run on the borrower's thread, outside the pool's lock. Only `open` is needed.
  struct Hooks {
    // What it throws goes to the borrower.
    std::function<std::unique_ptr<Connection>(const std::stop_token&)> open{};
    // Whether one that has idled still works. If it throws, the connection is closed and the borrower told.
    std::function<bool(Connection&, const std::stop_token&)> check{};
    // Whether it is unfit for the next borrower, as in the middle of a transaction. It is asked at every
    // return, and must be quick and not throw. Without it, a lease that an exception ends is discarded.
    std::function<bool(const Connection&)> is_broken{};
  };

  // A connection and its place, until it is destroyed. It may be moved to another thread.
  class [[nodiscard]] Lease {
   public:
    Connection& operator*() const noexcept { return *static_cast<Connection*>(loan_.connection()); }
    Connection* operator->() const noexcept { return &**this; }

    // Has the connection closed, and not lent again, when the lease ends.
    void discard() noexcept { loan_.discard(); }

   private:
    friend class ConnectionPool;

    explicit Lease(detail::Lender::Loan loan) : loan_(std::move(loan)) {}

    detail::Lender::Loan loan_;
  };

  // Throws std::invalid_argument if `open` is empty or a duration is negative.
  ConnectionPool(Downstream& downstream, Hooks hooks, ConnectionPoolOptions options = {})
      : lender_(downstream, without_type(std::move(hooks)), std::move(options)) {}

  // Waits as Downstream::acquire() does, and throws what it throws. `holder` names the borrower in warnings.
  Lease acquire(const std::stop_token& stop = {}, std::string_view holder = "a borrower") {
    return Lease(lender_.lend(stop, holder));
  }

  // Closes the idle connections and gives the warnings that are due by `now`. The pool's own thread does
  // this at least once a second, from the first connection on.
  void tend(Instant now) { lender_.tend(now); }

  [[nodiscard]] ConnectionPoolStats stats() const { return lender_.stats(); }

 private:
  static detail::Lender::Hooks without_type(Hooks hooks) {
    detail::Lender::Hooks erased;
    if (hooks.open) erased.open = std::move(hooks.open);
    erased.check = [check = std::move(hooks.check)](void* connection, const std::stop_token& stop) {
      return !check || check(*static_cast<Connection*>(connection), stop);
    };
    if (!hooks.is_broken) return erased;
    erased.is_broken = [is_broken = std::move(hooks.is_broken)](const void* connection) {
      return is_broken(*static_cast<const Connection*>(connection));
    };
    return erased;
  }

  detail::Lender lender_;
};

}  // namespace spillway
