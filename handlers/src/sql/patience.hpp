#pragma once

#include <stop_token>

#include <spillway/clock.hpp>
#include <spillway/downstream.hpp>

#include "sql/errors.hpp"

namespace spillway::sql {

// How long to wait for a database. A request's deadline arrives through its stop token.
struct Patience {
  std::stop_token stop{};
  Instant until = never;

  static Patience at_most(Duration limit, std::stop_token stop = {}) {
    return {std::move(stop), Clock::now() + limit};
  }

  [[nodiscard]] bool is_over() const {
    return stop.stop_requested() || (until != never && Clock::now() >= until);
  }

  [[noreturn]] void give_up() const {
    if (stop.stop_requested()) throw Stopped("told to stop while waiting for the database");
    throw Unanswered("it did not answer in time");
  }
};

}  // namespace spillway::sql
