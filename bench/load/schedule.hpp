// What open_loop and simulate read and write.
//
// The schedule has a line `DUE_US PATH CLIENT PATIENCE_US CLOSES RETRIES` for each request, in order of time.
// The outcomes have a line `LAG_US LATENCY_US STATUS CONNECTION` for each, in the same order.
#pragma once

#include <netinet/in.h>

#include <chrono>
#include <istream>
#include <ostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace load {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// The statuses of requests that got no reply in time.
inline constexpr int client_left = 0;
inline constexpr int connection_failed = -1;

struct Request {
  Clock::duration due{};
  std::string path;
  unsigned client = 0;
  Clock::duration patience{};  // for each attempt
  bool closes = true;  // when it gives up; otherwise the server is never told, and a late error is still seen
  unsigned retries = 0;  // at once, after anything but a 200

  Clock::duration lag{};
  Clock::duration latency{};
  int status = connection_failed;
  unsigned connection = 0;
};

// Each client has a loopback address of its own. Client 0 stands for a crowd, which has 250.
inline unsigned address_of(unsigned client, unsigned connection) {
  constexpr unsigned crowd = 250;
  return INADDR_LOOPBACK + (client == 0 ? connection % crowd : (1U << 16U) + client);
}

inline std::vector<Request> read_schedule(std::istream& input) {
  std::vector<Request> schedule;
  for (long due_us = 0; input >> due_us;) {
    Request& request = schedule.emplace_back();
    long patience_us = 0;
    input >> request.path >> request.client >> patience_us >> request.closes >> request.retries;
    if (!input) throw std::invalid_argument("line " + std::to_string(schedule.size()) + " is malformed");
    request.due = due_us * 1us;
    request.patience = patience_us * 1us;
  }
  if (!input.eof()) throw std::invalid_argument("each line of the schedule must begin with DUE_US");
  return schedule;
}

inline void write_outcomes(std::span<const Request> schedule, std::ostream& output) {
  for (const Request& request : schedule) {
    output << request.lag / 1us << ' ' << request.latency / 1us << ' ' << request.status << ' '
           << request.connection << '\n';
  }
}

}  // namespace load
