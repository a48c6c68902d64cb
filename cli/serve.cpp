#include <thread>

#include <handlers/demo.hpp>
#include <spillway/configure.hpp>

#include "allocator.hpp"
#include "commands.hpp"

namespace spillway::cli {
namespace {

Setting database_setting(demo::DatabaseAddress& address) {
  return {.name = "db",
          .help = "SQLite file, made on first use, or a postgresql:// URL",
          .placeholder = "FILE|URL",
          .assign = [&address](std::string_view text) { address = demo::DatabaseAddress(text); },
          .show = [&address] { return address.shown(); },
          .is_secret = true,
          .refuses_empty_variable = true};
}

}  // namespace

void serve(Arguments arguments) {
  limit_retained_memory();
  demo::DemoOptions demo;
  Program program{
      .name = "spillway serve",
      .description = "Serves the demo endpoints through a bounded pool.",
      .version = version,
      .settings = {database_setting(demo.db),
                   setting("db-connections", demo.db_connections, "Most connections to the database", 1,
                           1'000'000),
                   setting("db-timeout", demo.db_timeout, "Longest wait for a connection"),
                   setting("db-max-age", demo.db_max_age, "Age at which a connection is replaced"),
                   setting("db-warn-after", demo.db_warn_after, "A connection held for longer is reported")},
      .add_routes = [&demo](Server& stand_in) {
        demo.try_db_at_start = false;
        demo::add_endpoints(stand_in, demo);
      }};
  for (Setting& own : program.settings) own.group = "The database";

  Server server(configure(static_cast<int>(arguments.size()), arguments.data(),
                          demo::default_server_options(), program));
  demo::add_endpoints(server, demo);
  const std::jthread trimmer(trim_after_bursts);
  server.run();
}

}  // namespace spillway::cli
