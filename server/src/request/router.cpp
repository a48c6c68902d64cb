#include "request/router.hpp"

#include <stdexcept>

#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t slot_of(Method method) { return static_cast<std::size_t>(method); }

// Splits "/a/b/c" into "a" and "/b/c".
std::pair<std::string_view, std::string_view> first_segment(std::string_view path) {
  const std::size_t end = std::min(path.find('/', 1), path.size());
  return {path.substr(1, end - 1), path.substr(end)};
}

std::string decoded(std::string_view text) {
  const bool has_escapes = text.find('%') != std::string_view::npos;
  return has_escapes ? percent_decode(text, Plus::is_itself).value_or("") : std::string(text);
}

[[noreturn]] void refuse_route(const Route& route, const std::string& complaint) {
  throw std::invalid_argument("the route " + route.label + " " + complaint);
}

}  // namespace

void Router::add(Route route) {
  route.label = std::string(name_of(route.method)) + " " + route.pattern;
  route.index = routes_.size();
  route.history = std::make_unique<RouteHistory>();
  if (!route.pattern.starts_with('/')) refuse_route(route, "must begin with '/'");
  if (route.method == Method::other) refuse_route(route, "needs a real method");
  if (has_dot_segment(route.pattern)) refuse_route(route, "has a segment . or .., which no request may have");
  if (!route.handler) refuse_route(route, "has no handler");

  Node* node = &root_;
  for (std::string_view path = route.pattern; !path.empty();) {
    const auto [segment, rest] = first_segment(path);
    node = &descend(*node, segment, rest.empty(), route);
    path = rest;
  }
  const Route*& slot = node->routes.at(slot_of(route.method));
  if (slot != nullptr) refuse_route(route, "conflicts with " + slot->label);
  slot = &routes_.emplace_back(std::move(route));
}

Router::Node& Router::descend(Node& node, std::string_view segment, bool is_last, Route& route) {
  std::unique_ptr<Node>* child = nullptr;
  if (segment.starts_with('{') && segment.ends_with('}')) {
    std::string_view name = segment.substr(1, segment.size() - 2);
    const bool is_tail = name.ends_with("...");
    if (is_tail) name.remove_suffix(3);
    if (is_tail && !is_last) refuse_route(route, "goes on after " + std::string(segment));
    if (!is_word(name, "_-") || std::ranges::count(route.parameters, name) > 0) {
      refuse_route(route, "needs a different name, of letters and digits, for each parameter");
    }
    route.parameters.emplace_back(name);
    child = is_tail ? &node.tail : &node.parameter;
  } else if (segment.find_first_of("{}?#*") != std::string_view::npos || segment.starts_with(':')) {
    refuse_route(route,
                 "has '" + std::string(segment) + "': write {name} for a segment, or {name...} for the rest");
  } else {
    child = &node.literals[percent_encode(segment, path_punctuation)];
  }
  if (!*child) *child = std::make_unique<Node>();
  return **child;
}

Router::Match Router::match(Method method, std::string_view path) const {
  Match match;
  search(root_, method, path, match);
  return match;
}

bool Router::search(const Node& node, Method method, std::string_view path, Match& match) {
  if (path.empty()) return choose(node, method, match);
  const auto [segment, rest] = first_segment(path);

  const auto literal = node.literals.find(segment);
  if (literal != node.literals.end() && search(*literal->second, method, rest, match)) return true;

  if (node.parameter && !segment.empty()) {
    match.parameters.push_back(decoded(segment));
    if (search(*node.parameter, method, rest, match)) return true;
    match.parameters.pop_back();
  }
  if (!node.tail || !choose(*node.tail, method, match)) return false;
  match.parameters.push_back(decoded(path.substr(1)));
  return true;
}

bool Router::choose(const Node& node, Method method, Match& match) {
  match.route = node.routes[slot_of(method)];
  if (match.route == nullptr && method == Method::head) match.route = node.routes[slot_of(Method::get)];
  if (match.route != nullptr) return true;
  for (const Route* route : node.routes) {
    if (route != nullptr) match.allowed.set(slot_of(route->method));
  }
  return false;
}

std::string Router::list(Methods methods) {
  if (methods[slot_of(Method::get)]) methods.set(slot_of(Method::head));
  methods.set(slot_of(Method::options));
  std::string names;
  for (std::size_t slot = 0; slot < slot_of(Method::other); ++slot) {
    if (methods[slot]) names.append(names.empty() ? "" : ", ").append(enum_names<Method>.at(slot));
  }
  return names;
}

}  // namespace spillway::detail
