#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace spillway::test {

// A free port that is kept from others, even while the server that listens on it is away.
class ReservedPort {
 public:
  ReservedPort();
  ~ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;

  [[nodiscard]] const std::string& number() const { return number_; }

 private:
  int socket_;
  std::string number_;
};

// The one real server of these tests, started on first use.
class PostgresServer {
 public:
  static PostgresServer& instance();
  ~PostgresServer();
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] std::string log() const { return process_->errors(); }
  // Unless it runs. Returns once it takes connections.
  void start();
  // SIGINT is a fast shutdown, and SIGQUIT is like a crash.
  void stop(int signal);
  // To the server and each of its processes.
  void signal_all(int signal) const;

 private:
  PostgresServer() = default;

  TemporaryFolder folder_;
  ReservedPort port_;
  std::optional<Process> process_;
  std::string url_;
};

// Runs SQL on a connection of its own, and returns the first cell of the answer. It shares no code with the
// server, and throws if the SQL fails.
using Console = std::function<std::string(const std::string& sql)>;

// PgBouncer is in transaction mode, in front of PostgreSQL.
enum class Store : std::uint8_t { sqlite, postgres, pgbouncer };

// A new, empty database.
class Database {
 public:
  explicit Database(Store store, int pool_size = 4);

  [[nodiscard]] const std::string& address() const { return address_; }
  // Past any pooler.
  [[nodiscard]] Console console() const;
  // As another client of the address.
  [[nodiscard]] Console console_at_address() const;
  std::string run(const std::string& sql) const { return console()(sql); }

 private:
  Store store_;
  TemporaryFolder folder_;
  std::string address_;
  std::string direct_address_;
  std::optional<ReservedPort> pooler_port_;
  std::optional<Process> pooler_;
};

}  // namespace spillway::test
