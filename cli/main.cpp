#include <csignal>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "commands.hpp"

namespace {

constexpr std::string_view usage = R"(Spillway: an HTTP server for handlers that block.

It runs each request on a bounded pool of worker threads. When more requests come
than the pool can serve, it rejects the excess and goes on serving the rest. This
program has demo endpoints, so that you can watch that happen and compare settings.

Usage: spillway serve [FLAGS]    serve the demo endpoints
       spillway size [FLAGS]     work out the workers and the queue for a workload
       spillway --version

A first experiment: give four workers more than they can do.

  spillway serve --max 4 --queue 8
  wrk -t1 -c64 -d30s 'http://127.0.0.1:8080/sleep?ms=100'    (in another terminal)

Open http://127.0.0.1:9464/ to watch the workers, the queue and the rejections.
About 40 requests a second are served, and the others get 503.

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
