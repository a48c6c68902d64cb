#include "items/sessions.hpp"

#include <filesystem>

#include <spillway/setting.hpp>

#include "items/schema.hpp"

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

void check_at_start(SessionPool& sessions, const DatabaseAddress& address) try {
  if (!address.is_postgres() && !std::filesystem::exists(address.shown())) {
    if (std::filesystem::is_directory(std::filesystem::absolute(address.shown()).parent_path())) return;
    throw std::runtime_error("its folder does not exist");
  }
  const SessionPool::Lease first = sessions.acquire({}, "the start");
} catch (const std::runtime_error& failure) {
  throw std::runtime_error("cannot use the database " + address.shown() + ": " + failure.what());
}

}  // namespace

std::shared_ptr<SessionPool> make_sessions(Server& server, Downstream& db, const DemoOptions& options) {
  const auto warn = [&server](std::string_view route, Duration held_for) {
    server.log(LogLevel::warn, std::string(route) + " has held a database connection for " +
                                   show_duration(std::chrono::floor<std::chrono::milliseconds>(held_for)));
  };
  auto sessions = std::make_shared<SessionPool>(
      db,
      SessionPool::Hooks{
          .open = session_opener(options.db), .check = still_answers, .is_broken = &sql::Session::is_broken},
      ConnectionPoolOptions{
          .max_age = options.db_max_age, .held_too_long = options.db_warn_after, .on_held_too_long = warn});
  if (options.try_db_at_start) check_at_start(*sessions, options.db);
  return sessions;
}

}  // namespace spillway::demo
