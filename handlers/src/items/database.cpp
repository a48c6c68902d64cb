#include "items/database.hpp"

#include <filesystem>

#include <spillway/setting.hpp>

#include "items/schema.hpp"
#include "sql/sqlite_writer.hpp"

namespace spillway::demo {
namespace {

bool still_answers(sql::Session& session, const std::stop_token& stop) {
  try {
    session.run("SELECT 1", {}, sql::Patience::at_most(std::chrono::seconds(1), stop));
    return !session.is_broken();
  } catch (const sql::Unavailable&) {
    return false;
  }
}

ConnectionPoolOptions pool_options(Server& server, const DemoOptions& options) {
  const auto warn = [&server](std::string_view route, Duration held_for) {
    server.log(LogLevel::warn, std::string(route) + " has held a database connection for " +
                                   show_duration(std::chrono::floor<std::chrono::milliseconds>(held_for)));
  };
  return {.max_age = options.db_max_age, .held_too_long = options.db_warn_after, .on_held_too_long = warn};
}

}  // namespace

Database::Database(Server& server, Downstream& db, const DemoOptions& options)
    : address_(options.db),
      sessions_(
          db,
          {.open = session_opener(options.db), .check = still_answers, .is_broken = &sql::Session::is_broken},
          pool_options(server, options)) {
  if (is_postgres()) {
    writer_ = std::make_unique<sql::DirectWriter>(sessions_);
  } else {
    writer_ = std::make_unique<sql::SqliteWriter>(sessions_, db);
  }
  if (options.try_db_at_start) check_at_start();
}

bool Database::exists() const { return is_postgres() || std::filesystem::exists(address_.shown()); }

sql::Rows Database::read(sql::Statement statement, sql::Values values, const std::stop_token& stop,
                         std::string_view holder) {
  return sessions_.acquire(stop, holder)->run(statement, values, {stop});
}

void Database::check_at_start() try {
  if (exists()) {
    const sql::SessionPool::Lease first = sessions_.acquire({}, "the start");
  } else if (!std::filesystem::is_directory(std::filesystem::absolute(address_.shown()).parent_path())) {
    throw std::runtime_error("its folder does not exist");
  }
} catch (const std::runtime_error& failure) {
  throw std::runtime_error("cannot use the database " + address_.shown() + ": " + failure.what());
}

}  // namespace spillway::demo
