// A program that embeds a server in the awkward ways that programs do: host PLOT [flags of serve]
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <new>
#include <optional>
#include <span>
#include <thread>

#include <spillway/configure.hpp>
#include <spillway/connection_pool.hpp>
#include <spillway/executor.hpp>
#include <spillway/server.hpp>
#include <spillway/this_thread.hpp>

namespace {

using namespace std::chrono_literals;
using spillway::Request;
using spillway::Response;
using spillway::Server;

thread_local int allocations_until_failure = 0;

std::optional<Server> outlives_main;

void add_routes(Server& server) {
  server.get("/hello", [](const Request&) { return spillway::text("hello"); });
  server.get("/hold", [](const Request& request) {
    spillway::this_thread::sleep_for(1min, request.stop_token());
    return Response();
  });
  server.get("/exit", [](const Request&) -> Response { std::exit(7); });  // NOLINT(concurrency-mt-unsafe)
  server.get("/fork", [](const Request& request) {
    const int signal = request.query<int>("signal");
    const pid_t child = fork();
    if (child == 0 && signal == 0) std::exit(0);  // NOLINT(concurrency-mt-unsafe)
    if (child == 0) {
      alarm(10);
      while (true) pause();
    }
    kill(child, signal);
    int status = 0;
    waitpid(child, &status, 0);
    return spillway::text(std::to_string(status));
  });
  server.before_queue([](const Request& request) -> std::optional<Response> {
    const int count = request.query<int>("fail-after", 0);
    std::optional<Response> answer =
        count > 0 ? std::optional(spillway::text(std::string(5000, 'x'))) : std::nullopt;
    allocations_until_failure = count;
    return answer;
  });
}

void start(Server& server) {
  server.start();
  std::cout << "listening on " << server.url() << "\nadmin on http://127.0.0.1:" << server.admin_port()
            << '\n'
            << std::flush;
}

void wait_for_a_queued_request(Server& server) {
  while (server.pool().stats().queued == 0) std::this_thread::sleep_for(1ms);
}

void declare_a_pool_after_the_server(const spillway::ServerOptions& options) {
  Server server(options);
  spillway::ConnectionPool<std::string> pool(server.add_downstream({}), {.open = [](const std::stop_token&) {
                                               return std::make_unique<std::string>(100, 'c');
                                             }});
  server.get("/query", [&pool](const Request& request) {
    const auto connection = pool.acquire();
    spillway::this_thread::sleep_for(std::chrono::milliseconds(request.query<int>("ms")), {});
    return spillway::text(*connection);
  });
  start(server);
  wait_for_a_queued_request(server);
}

// As daemon() does, but this process stays, for the test to watch.
int run_in_a_child(Server& server) {
  if (const pid_t child = fork(); child > 0) {
    int status = 0;
    waitpid(child, &status, 0);
    std::_Exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  }
  alarm(30);
  server.get("/stop", [&server](const Request&) { return Response(server.stop() ? 500 : 204); });
  server.run();
  return 0;
}

}  // namespace

void* operator new(std::size_t size) {
  const bool must_fail = allocations_until_failure == 1;
  if (allocations_until_failure > 0) --allocations_until_failure;
  void* const memory = must_fail ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main(int argc, char** argv) try {
  const std::string plot = std::span(argv, argc)[1];
  const spillway::ServerOptions options = spillway::configure(argc - 1, argv + 1);
  if (plot == "late-pool") {
    declare_a_pool_after_the_server(options);
    return 0;
  }
  Server& server = outlives_main.emplace(options);
  add_routes(server);
  server.log(spillway::LogLevel::info, "set up");
  if (plot == "daemon") return run_in_a_child(server);
  if (plot == "run") {
    server.run();
  } else {
    start(server);
    wait_for_a_queued_request(server);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
