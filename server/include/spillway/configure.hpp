#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include <spillway/server_options.hpp>
#include <spillway/setting.hpp>

namespace spillway {

class Server;

struct Program {
  std::string name{};  // in the usage line; by default, argv[0]
  std::string description{};
  std::string version{};  // for --version
  std::vector<Setting> settings{};
  // For --check, which calls it with a server that never starts, to see that the routes of each pool exist.
  std::function<void(Server&)> add_routes{};
};

// Gives a program the flags, environment variables and settings file of `spillway serve`, with its own
// settings beside them. A flag beats the environment, which beats the file, which beats `defaults`.
//
// It ends the process after --help, --version and --check, and with status 2 after a wrong setting.
ServerOptions configure(int argc, const char* const* argv, ServerOptions defaults = {},
                        const Program& program = {});

// For a command that serves nothing: assigns the program's own settings, from flags alone, and returns the
// names of those that were given. It ends the process after --help, and throws std::invalid_argument.
std::set<std::string> read_flags(int argc, const char* const* argv, const Program& program);

}  // namespace spillway
