// Plays a schedule as open_loop does, but on a simulation of `spillway serve --max WORKERS` on one core.
//
//   simulate WORKERS < schedule > outcomes
#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string_view>

#include "pool/simulation.hpp"
#include "schedule.hpp"

namespace load {
namespace {

using spillway::test::Call;

Call call_for(const Request& request, unsigned number) {
  constexpr auto routes = std::to_array<std::string_view>({"/hello", "/cpu", "/sleep", "/db"});
  const std::string_view route = std::string_view(request.path).substr(0, request.path.find('?'));
  const auto group = static_cast<std::uint16_t>(std::ranges::find(routes, route) - routes.begin());
  if (group == routes.size()) throw std::invalid_argument("cannot simulate " + request.path);

  Call call{.due = request.due,
            .share = {.key = address_of(request.client, number), .group = group},
            .patience = request.patience,
            .closes = request.closes,
            .retries = request.retries};
  const std::size_t ms = request.path.find("ms=");
  const Clock::duration time = ms == std::string::npos ? 0ms : std::stoi(request.path.substr(ms + 3)) * 1ms;
  call.work = {.cpu = route == "/cpu" ? time : 0ms,
               .sleep = route == "/sleep" ? time : 0ms,
               .db = route == "/db" ? time : 0ms,
               .is_stubborn = request.path.ends_with("stubborn=true")};
  return call;
}

void run(std::span<char*> arguments) {
  if (arguments.size() != 2) throw std::invalid_argument("expected WORKERS");
  std::vector<Request> schedule = read_schedule(std::cin);
  std::vector<Call> calls;
  calls.reserve(schedule.size());
  for (const Request& request : schedule)
    calls.push_back(call_for(request, static_cast<unsigned>(calls.size())));

  const auto outcomes = spillway::test::simulate({.pool = {.max = std::stoul(arguments[1])}}, calls);
  for (std::size_t index = 0; index < schedule.size(); ++index) {
    schedule[index].status = outcomes[index].status;
    schedule[index].latency = outcomes[index].latency;
  }
  write_outcomes(schedule, std::cout);
}

}  // namespace
}  // namespace load

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  load::run({argv, argv + argc});
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << "simulate: " << error.what() << '\n';
  return EXIT_FAILURE;
}
