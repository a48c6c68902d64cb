#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <spillway/server.hpp>

namespace spillway::detail {

// What a route's handler has been seen to do.
struct RouteHistory {
  std::atomic<bool> has_streamed = false;
  std::atomic<bool> has_used_much_memory = false;
};

struct Route {
  Method method = Method::get;
  std::string pattern{};
  Handler handler{};
  RouteOptions options{};
  Executor* pool = nullptr;  // with none, the handler runs on the I/O thread, as the admin port's do

  // Router::add() sets these.
  std::size_t index = 0;
  std::string label{};  // "GET /items/{id}"
  std::vector<std::string> parameters{};
  std::unique_ptr<RouteHistory> history{};

  // Its Share::group. That of 0 is left to tasks which the application itself gives to a server's pool.
  [[nodiscard]] std::uint16_t group() const { return static_cast<std::uint16_t>(index % UINT16_MAX + 1); }
};

// Finds a request's route, in a time that depends on the path and not on the number of routes.
// Once built, any thread may match.
class Router {
 public:
  using Methods = std::bitset<enum_names<Method>.size()>;

  struct Match {
    const Route* route = nullptr;
    std::vector<std::string> parameters;  // decoded, in the order of Route::parameters
    Methods allowed;                      // if there is no route: the methods that would have had one
  };

  // Throws std::invalid_argument for a malformed pattern, or one that matches the same requests as another.
  void add(Route route);

  // The path begins with '/', and is normalised.
  [[nodiscard]] Match match(Method method, std::string_view path) const;

  [[nodiscard]] const std::deque<Route>& routes() const { return routes_; }
  // Null if the group is no route's.
  [[nodiscard]] const Route* route_of_group(std::size_t group) const {
    return group > 0 && group <= routes_.size() ? &routes_[group - 1] : nullptr;
  }

  // For an Allow header.
  static std::string list(Methods methods);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  struct Node {
    std::unordered_map<std::string, std::unique_ptr<Node>, Hash, std::equal_to<>> literals;
    std::unique_ptr<Node> parameter;
    std::unique_ptr<Node> tail;
    std::array<const Route*, enum_names<Method>.size()> routes{};
  };

  static Node& descend(Node& node, std::string_view segment, bool is_last, Route& route);
  static bool search(const Node& node, Method method, std::string_view path, Match& match);
  static bool choose(const Node& node, Method method, Match& match);

  Node root_;
  std::deque<Route> routes_;
};

}  // namespace spillway::detail
