#include "items/databases.hpp"

#include <libpq-fe.h>
#include <netinet/in.h>
#include <sqlite3.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <stdexcept>

#include "support/eventually.hpp"

namespace spillway::test {
namespace {

Console postgres_console(const std::string& url) {
  const std::shared_ptr<PGconn> connection(
      PQconnectdb(
          (url + (url.find('?') == std::string::npos ? "?" : "&") + "application_name=console").c_str()),
      PQfinish);
  return [connection](const std::string& sql) -> std::string {
    const std::shared_ptr<PGresult> result(PQexec(connection.get(), sql.c_str()), PQclear);
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
      throw std::runtime_error(PQerrorMessage(connection.get()));
    }
    return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : "";
  };
}

Console sqlite_console(const std::string& path) {
  sqlite3* handle = nullptr;
  sqlite3_open(path.c_str(), &handle);
  sqlite3_busy_timeout(handle, std::chrono::milliseconds(patience).count());
  return [connection = std::shared_ptr<sqlite3>(handle, sqlite3_close)](const std::string& sql) {
    std::vector<std::string> cells;
    const auto keep = [](void* kept, int, char** row, char**) {
      static_cast<std::vector<std::string>*>(kept)->emplace_back(*row ? *row : "");
      return 0;
    };
    if (sqlite3_exec(connection.get(), sql.c_str(), keep, &cells, nullptr) != SQLITE_OK) {
      throw std::runtime_error(sqlite3_errmsg(connection.get()));
    }
    return cells.empty() ? "" : cells.front();
  };
}

}  // namespace

PostgresServer& PostgresServer::instance() {
  static PostgresServer server;
  server.start();
  return server;
}

ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int yes = 1;
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  auto* const any_address = reinterpret_cast<sockaddr*>(&address);
  if (setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(socket_, any_address, size) != 0 || getsockname(socket_, any_address, &size) != 0) {
    throw std::runtime_error("no port is free");
  }
  number_ = std::to_string(ntohs(address.sin_port));
}

ReservedPort::~ReservedPort() { close(socket_); }

PostgresServer::~PostgresServer() {
  if (process_) stop(SIGQUIT);
}

void PostgresServer::start() {
  if (process_) return;
  process_.emplace(
      std::vector<std::string>{SCRIPTS_FOLDER "/postgres", folder_.path(), port_.number(), "--fsync=off"});
  const auto is_up = [this] { return process_->errors().find("ready to accept") != std::string::npos; };
  if (!eventually([&] { return is_up() || process_->has_ended(); }) || !is_up()) {
    throw std::runtime_error("PostgreSQL did not start: " + process_->errors());
  }
  url_ = process_->output().substr(0, process_->output().find('\n'));
}

void PostgresServer::stop(int signal) {
  process_->signal(signal);
  std::ignore = eventually([this] { return process_->has_ended(); });
  process_.reset();
}

void PostgresServer::signal_all(int signal) const {
  process_->signal(signal);
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream stat(entry.path() / "stat");
    pid_t id = 0;
    pid_t parent = 0;
    std::string name;
    std::string state;
    if (stat >> id >> name >> state >> parent && parent == process_->id()) kill(id, signal);
  }
}

// On PostgreSQL it is a schema, which takes a hundredth of the time that a database does. But PgBouncer lets
// no client choose a schema.
Database::Database(Store store, int pool_size) : store_(store), address_(folder_.path() / "items.db") {
  static int made = 0;
  const std::string name = "test" + std::to_string(++made);
  const std::string url = store == Store::sqlite ? "" : PostgresServer::instance().url();
  if (store == Store::postgres)
    address_ = url + "?options=-csearch_path%3D" + name + "&application_name=" + name;
  direct_address_ = address_;
  if (store == Store::postgres) run("CREATE SCHEMA " + name);
  if (store != Store::pgbouncer) return;

  postgres_console(url)("CREATE DATABASE " + name);
  const std::string& port = pooler_port_.emplace().number();
  direct_address_ = url.substr(0, url.rfind('/') + 1) + name;
  address_ = url.substr(0, url.rfind(':') + 1) + port + "/" + name;
  const std::string script = SCRIPTS_FOLDER "/pgbouncer";
  pooler_.emplace(std::vector<std::string>{script, folder_.path(), port, url, std::to_string(pool_size)});
  if (!eventually([this] { return pooler_->errors().find("process up") != std::string::npos; })) {
    throw std::runtime_error("PgBouncer did not start: " + pooler_->errors());
  }
}

Console Database::console() const {
  return store_ == Store::sqlite ? sqlite_console(address_) : postgres_console(direct_address_);
}

Console Database::console_at_address() const { return postgres_console(address_); }

}  // namespace spillway::test
