#pragma once

#include <spillway/json.hpp>

#include "admin/activity.hpp"

namespace spillway::detail {

class ServerControl;

// All that the live page shows. It samples only when it is asked, so a server that nobody watches pays
// nothing. Only the admin thread may call it.
class LiveFeed {
 public:
  explicit LiveFeed(ServerControl& server) : server_(server) {}

  Json report(const Request& request);

 private:
  ServerControl& server_;
  RecentSamples samples_;
};

}  // namespace spillway::detail
