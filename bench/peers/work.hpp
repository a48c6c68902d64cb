// What the handlers of the C++ peers do.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "peer.hpp"

namespace peer {

struct Reply {
  std::uint16_t status = 200;
  const char* type = text_plain;
  std::string body;
};

// The reply to /users/{user}/posts/{post}.
inline std::string describe_post(std::string_view user, std::string_view post) {
  return std::string("Post ").append(post).append(" of ").append(user);
}

// Serves that route, /hello, /json, /echo, and the demo's /sleep, /cpu and /db, blocking the calling thread.
Reply handle(std::string_view target, std::string body);

}  // namespace peer
