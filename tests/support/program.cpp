#include "support/program.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "support/eventually.hpp"

namespace spillway::test {
namespace {

std::vector<std::string> on_free_ports(std::vector<std::string> command,
                                       const std::vector<std::string>& flags) {
  command.insert(command.end(), {"--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"});
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

std::uint16_t port_in_line(const std::string& output, std::string_view opening) {
  const std::size_t line_end = output.find('\n', output.find(opening));
  return static_cast<std::uint16_t>(std::stoi(output.substr(output.rfind(':', line_end) + 1)));
}

}  // namespace

std::vector<std::string> spillway(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), SPILLWAY_PROGRAM);
  return arguments;
}

Serving::Serving(const std::vector<std::string>& flags, const Launch& launch)
    : Serving(spillway({"serve"}), flags, launch) {}

Serving::Serving(std::vector<std::string> command, const std::vector<std::string>& flags,
                 const Launch& launch)
    : process_(on_free_ports(std::move(command), flags), launch) {
  const auto has_announced = [this] { return std::ranges::count(process_.output(), '\n') == 2; };
  if (!eventually([&] { return has_announced() || process_.has_ended(); }) || !has_announced()) {
    throw std::runtime_error("the server did not start: " + process_.errors());
  }
  address_.port = port_in_line(process_.output(), "listening on http");
  if (process_.output().starts_with("listening on https")) address_.scheme = Scheme::https;
  admin_port_ = port_in_line(process_.output(), "admin on http://");
}

Serving::~Serving() {
  if (was_waited_for_) return;
  process_.signal(SIGTERM);
  const bool has_ended = eventually([this] { return process_.has_ended(); });
  EXPECT_TRUE(has_ended && process_.wait() == 0) << "the server did not stop cleanly:\n" << process_.errors();
}

int Serving::stop(int signal) {
  process_.signal(signal);
  return wait();
}

int Serving::wait() {
  was_waited_for_ = true;
  return process_.wait();
}

Reply Serving::patch(std::string_view target, std::string_view body, std::string_view headers) const {
  return Client(admin_port_).ask(request("PATCH", target, body, headers));
}

Client Serving::begin(std::string_view target, std::string_view headers) const {
  Client client(address_);
  client.send(request("GET", target, {}, headers));
  return client;
}

Client Serving::submit(std::string_view target, std::string_view headers) const {
  const std::uint64_t before = pool("submitted");
  Client client = begin(target, headers);
  if (!eventually([&] { return pool("submitted") > before; })) {
    throw std::runtime_error("it never reached the pool");
  }
  return client;
}

std::uint64_t Serving::pool(const std::string& figure, const std::string& name) const {
  return admin("/pools").json().at(nlohmann::json::json_pointer("/" + name + "/" + figure));
}

bool Serving::logs(std::string_view text) const {
  return eventually([&] { return process_.errors().find(text) != std::string::npos; });
}

}  // namespace spillway::test
