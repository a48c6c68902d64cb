#include "sql/postgres_connector.hpp"

#include <cstdlib>
#include <thread>

namespace spillway::sql {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_attempt = 30s;  // for the lookup of a name, which libpq does not bound

PostgresConnection connect_and_block(const std::string& url) {
  std::vector<const char*> keys;
  std::vector<const char*> values;
  const auto set = [&](const char* key, const char* value, const char* unless_variable = nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
    if (unless_variable != nullptr && std::getenv(unless_variable) != nullptr) return;
    keys.push_back(key);
    values.push_back(value);
  };
  const bool has_several_hosts = url.find(',') != std::string::npos;
  // The URL may override what comes before it, but not what follows.
  set("fallback_application_name", "spillway");
  set("target_session_attrs", "read-write", "PGTARGETSESSIONATTRS");
  set("connect_timeout", has_several_hosts ? "2" : "5", "PGCONNECT_TIMEOUT");
  // A host that vanishes, as in a failover, is noticed within 10 s.
  set("keepalives_idle", "5");
  set("keepalives_interval", "1");
  set("tcp_user_timeout", "10000");
  set("dbname", url.c_str());
  set("client_encoding", "UTF8");
  set(nullptr, nullptr);
  return PostgresConnection(PQconnectdbParams(keys.data(), values.data(), 1));
}

}  // namespace

PostgresConnection PostgresConnector::connect(const std::stop_token& stop) {
  const Patience patience = Patience::at_most(longest_attempt, stop);
  // An earlier attempt counts only if it has just succeeded: the server may have come back or gone since.
  for (Attempt earlier; (earlier = take_abandoned()).valid();) {
    Ending ending = await(std::move(earlier), patience);
    const bool is_open = PQstatus(ending.connection.get()) == CONNECTION_OK;
    if (is_open && Clock::now() - ending.at < 1s) return std::move(ending.connection);
  }
  PostgresConnection connection = await(start(), patience).connection;
  if (PQstatus(connection.get()) != CONNECTION_OK) throw Unavailable(error_of(connection.get()));
  return connection;
}

PostgresConnector::Attempt PostgresConnector::start() const {
  std::packaged_task<Ending()> connect([url = url_] { return Ending{connect_and_block(url), Clock::now()}; });
  Attempt attempt = connect.get_future();
  std::thread(std::move(connect)).detach();
  return attempt;
}

PostgresConnector::Attempt PostgresConnector::take_abandoned() {
  const std::scoped_lock lock(mutex_);
  if (abandoned_.empty()) return {};
  Attempt attempt = std::move(abandoned_.back());
  abandoned_.pop_back();
  return attempt;
}

PostgresConnector::Ending PostgresConnector::await(Attempt attempt, const Patience& patience) {
  while (attempt.wait_for(10ms) != std::future_status::ready) {
    if (!patience.is_over()) continue;
    const std::scoped_lock lock(mutex_);
    abandoned_.push_back(std::move(attempt));
    patience.give_up();
  }
  return attempt.get();
}

}  // namespace spillway::sql
