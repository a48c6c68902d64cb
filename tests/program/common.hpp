#pragma once

#include <csignal>
#include <nlohmann/json.hpp>

#include "support/program.hpp"
#include "support/testing.hpp"

namespace spillway::test {

// Holds its worker until its client vanishes.
inline constexpr std::string_view endless = "/sleep?ms=60000";

inline std::string thread_of(const Reply& reply) { return reply.json().at("thread"); }

inline void vanish_all(std::vector<Client>& clients) {
  for (Client& client : clients) client.vanish();
}

}  // namespace spillway::test
