#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "items/databases.hpp"
#include "program/common.hpp"

namespace spillway::test {

using nlohmann::json;
using testing::AnyOf;
using testing::Each;
using testing::ElementsAre;
using testing::Key;
using testing::Pair;

inline constexpr std::string_view places_in_use = R"(spillway_downstream_in_use{downstream="db"})";

inline std::string draft(const std::string& name, int stock) {
  return json{{"name", name}, {"stock", stock}}.dump();
}

inline Reply ask(const Serving& server, std::string_view method, std::string_view target,
                 std::string_view body = {}, std::string_view headers = {}) {
  return Client(server.port()).ask(request(method, target, body, headers));
}

inline Reply create(const Serving& server, const std::string& name = "bolt", int stock = 3) {
  return ask(server, "POST", "/items", draft(name, stock));
}

inline std::string key_header(const std::string& key) { return "Idempotency-Key: " + key + "\r\n"; }

inline bool frees_every_place(const Serving& server) {
  return eventually([&] { return server.metric(places_in_use) == 0; });
}

// What a start that must fail says.
inline std::string refusal_of(const std::string& address, int status) {
  Process process(
      spillway({"serve", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--db", address}));
  EXPECT_EQ(process.wait(), status) << address;
  return process.output() + process.errors();
}

// Clients that each send one request after another, until they are stopped or their connection fails.
class Crowd {
 public:
  using Verdicts = std::map<std::string, int>;
  // Returns the reply, or nothing when the client has had enough.
  using Turn = std::function<std::optional<Reply>(Client&)>;

  Crowd(std::uint16_t port, int size, const Turn& turn) {
    while (size-- > 0) {
      clients_.emplace_back([this, turn, client = Client(port)](const std::stop_token& stop) mutable {
        try {
          for (std::optional<Reply> reply; !stop.stop_requested() && (reply = turn(client));) {
            note(reply->verdict());
          }
        } catch (const std::runtime_error&) {
          note("no reply");
        }
      });
    }
  }

  [[nodiscard]] bool sees(int count, const std::string& verdict) {
    const int before = seen(verdict);
    return eventually([&] { return seen(verdict) >= before + count; });
  }

  Verdicts wait() {
    for (std::jthread& client : clients_) client.join();
    return verdicts_;
  }

  Verdicts stop() {
    for (std::jthread& client : clients_) client.request_stop();
    return wait();
  }

 private:
  void note(const std::string& verdict) {
    const std::scoped_lock lock(mutex_);
    ++verdicts_[verdict];
  }

  int seen(const std::string& verdict) {
    const std::scoped_lock lock(mutex_);
    return verdicts_.contains(verdict) ? verdicts_[verdict] : 0;
  }

  std::mutex mutex_;
  Verdicts verdicts_;
  std::vector<std::jthread> clients_;
};

// Creates items, each of a new name, and remembers what was said of each.
class Writes {
 public:
  Crowd::Turn turn() {
    return [this](Client& client) {
      const std::string name = std::to_string(++sent_);
      const Reply reply = client.ask(request("POST", "/items", draft(name, 1)));
      const std::scoped_lock lock(mutex_);
      names_[reply.verdict()] += ",'" + name + "'";
      return reply;
    };
  }

  // How many of those that got this verdict are in the database.
  int stored(const Database& database, const std::string& verdict) {
    return std::stoi(database.run("SELECT count(*) FROM items WHERE name IN (''" + names_[verdict] + ")"));
  }

  static bool has_none_twice(const Database& database) {
    return database.run("SELECT count(*) - count(DISTINCT name) FROM items") == "0";
  }

 private:
  std::atomic<int> sent_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::string> names_;
};

inline void PrintTo(Store store, std::ostream* out) {
  *out << std::array{"SQLite", "PostgreSQL", "PgBouncer"}.at(static_cast<std::size_t>(store));
}

class WithDatabase {
 protected:
  explicit WithDatabase(Store store, int pool_size = 4) : database(store, pool_size) {}

  [[nodiscard]] Serving serve(std::vector<std::string> flags = {}) const {
    flags.insert(flags.end(), {"--db", database.address()});
    return Serving(flags);
  }

  Database database;
};

// These tests run on each store.
class Items : public testing::TestWithParam<Store>, protected WithDatabase {
 protected:
  Items() : WithDatabase(GetParam()) {}

  static bool is_postgres() { return GetParam() != Store::sqlite; }

  // No write to an item gets through while this lives.
  [[nodiscard]] Console block_writes() const {
    Console console = database.console();
    console("BEGIN; UPDATE items SET stock = stock");
    return console;
  }
};

class Sqlite : public testing::Test, protected WithDatabase {
 protected:
  Sqlite() : WithDatabase(Store::sqlite) {}
};

class Postgres : public testing::Test, protected WithDatabase {
 protected:
  Postgres() : WithDatabase(Store::postgres) {}

  // SQL for the rows of pg_stat_activity that are the server's connections.
  static std::string from_activity() {
    return " FROM pg_stat_activity WHERE application_name = current_schema()";
  }

  // Has every commit of an insert or an update run this PL/pgSQL statement.
  void on_commit(const std::string& statement) const {
    database.run("CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + statement +
                 "; RETURN NULL; END $$; CREATE CONSTRAINT TRIGGER act AFTER INSERT OR UPDATE ON items "
                 "INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION act()");
  }

  [[nodiscard]] bool has_connections(int count, const std::string& condition) const {
    const Console console = database.console();
    const std::string query = "SELECT count(*)" + from_activity() + " AND " + condition;
    return eventually([&] { return console(query) == std::to_string(count); });
  }
};

}  // namespace spillway::test
