#pragma once

#include <future>
#include <mutex>
#include <string>
#include <vector>

#include "sql/postgres_link.hpp"

namespace spillway::sql {

// Opens connections to one URL. Any thread may call it.
//
// Only libpq's blocking call gives each host its own time, and every way of connecting blocks while a name is
// looked up. So an attempt has a thread of its own. One that its caller gives up is left for the next caller:
// they never pile up, and requests with short deadlines still get past a silent host.
class PostgresConnector {
 public:
  explicit PostgresConnector(std::string url) : url_(std::move(url)) {}

  // Throws Unavailable, or Stopped.
  PostgresConnection connect(const std::stop_token& stop);

 private:
  struct Ending {
    PostgresConnection connection;
    Instant at;
  };
  using Attempt = std::future<Ending>;

  [[nodiscard]] Attempt start() const;
  // Not valid if there is none.
  Attempt take_abandoned();
  Ending await(Attempt attempt, const Patience& patience);

  std::string url_;
  std::mutex mutex_;
  std::vector<Attempt> abandoned_;
};

}  // namespace spillway::sql
