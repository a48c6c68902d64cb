#include <csignal>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "commands.hpp"

namespace {

constexpr std::string_view usage = R"(Spillway: an HTTP server for handlers that block.

Usage: spillway serve [FLAGS]    serve the demo endpoints
       spillway size [FLAGS]     work out the workers and the queue for a workload
       spillway --version

Each command has its own --help.
)";

void run(spillway::cli::Arguments arguments) {
  const std::string command = arguments.empty() ? "" : arguments.front();
  if (command == "serve") {
    spillway::cli::serve(arguments);
  } else if (command == "size") {
    spillway::cli::size(arguments);
  } else if (command == "--version") {
    std::cout << spillway::cli::version << '\n';
  } else if (command == "--help" || command == "-h" || command == "help") {
    std::cout << usage;
  } else {
    const std::string complaint = command.empty() || command.starts_with('-')
                                      ? "a command must come first"
                                      : "unknown command '" + command + "'";
    throw std::invalid_argument(complaint + "\n\n" + std::string(usage.substr(0, usage.size() - 1)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);  // whoever reads the log may go away, and the server must not go with them
  std::signal(SIGXFSZ, SIG_IGN);  // a file at its size limit is then an error, like a full disk
  try {
    run(spillway::cli::Arguments(argv, argc).subspan(1));
    return 0;
  } catch (const std::invalid_argument& wrong_setting) {
    std::cerr << "error: " << wrong_setting.what() << '\n';
    return 2;
  } catch (const std::exception& failure) {
    std::cerr << "error: " << failure.what() << '\n';
    return 1;
  }
}
