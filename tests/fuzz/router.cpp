// Each line of the input is a route to add, and then a request to match: one letter for the method, and a
// path. The router must agree with a search that tries every route in turn.
#include "request/router.hpp"

#include <stdexcept>

#include "fuzz/check.hpp"
#include "http/text.hpp"
#include "http/url.hpp"

namespace spillway::fuzz {
namespace {

using detail::Route;
using detail::Router;

std::vector<std::string> pieces(std::string_view text, char separator) {
  std::vector<std::string> all(1);
  for (const char letter : text) {
    if (letter == separator) {
      all.emplace_back();
    } else {
      all.back() += letter;
    }
  }
  return all;
}

struct Fit {
  std::string rank;  // a letter for each segment, such that the route that should win sorts first
  std::vector<std::string> parameters;
};

std::optional<Fit> fit(const Route& route, std::string_view path) {
  const std::vector<std::string> wanted = pieces(route.pattern, '/');
  const std::vector<std::string> spelt = pieces(path, '/');
  std::vector<std::string> given = spelt;
  for (std::string& segment : given) {
    segment = detail::percent_decode(segment, detail::Plus::is_itself).value();
  }

  Fit fit;
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (at == given.size()) return std::nullopt;
    if (wanted[at].ends_with("...}")) {
      for (; given.size() > at + 1; given.pop_back()) given[given.size() - 2] += "/" + given.back();
      fit.rank += 'c';
    } else if (wanted[at].starts_with('{')
                   ? given[at].empty()
                   : spelt[at] != detail::percent_encode(wanted[at], detail::path_punctuation)) {
      return std::nullopt;
    } else {
      fit.rank += wanted[at].starts_with('{') ? 'b' : 'a';
    }
    if (wanted[at].starts_with('{')) fit.parameters.push_back(given[at]);
  }
  return given.size() == wanted.size() ? std::optional(fit) : std::nullopt;
}

void compare(const Router& router, Method method, std::string_view path) {
  Router::Match expected;
  std::string best_rank = "z";
  for (const Route& route : router.routes()) {
    std::optional<Fit> found = fit(route, path);
    if (!found) continue;
    expected.allowed.set(static_cast<std::size_t>(route.method));
    const bool stands_in = method == Method::head && route.method == Method::get;
    if (stands_in) found->rank += '+';
    if ((route.method != method && !stands_in) || found->rank >= best_rank) continue;
    best_rank = found->rank;
    expected.route = &route;
    expected.parameters = found->parameters;
  }
  const Router::Match actual = router.match(method, path);
  check(actual.route == expected.route, "the most specific route wins", path);
  check(actual.parameters == expected.parameters, "its parameters are decoded, in order", path);
  check(actual.route != nullptr || actual.allowed == expected.allowed, "Allow lists every route that fits",
        path);
}

void play(std::string_view input) {
  std::vector<std::pair<Method, std::string>> lines;
  for (const std::string& line : pieces(input, '\n')) {
    if (line.empty() || lines.size() == 16) continue;
    lines.emplace_back(static_cast<Method>(static_cast<std::size_t>(line[0]) % enum_names<Method>.size()),
                       line.substr(1));
  }
  Router router;
  for (const auto& [method, pattern] : lines) {
    try {
      router.add(
          {.method = method, .pattern = pattern, .handler = [](const Request&) { return Response(); }});
    } catch (const std::invalid_argument& complaint) {
      check(std::string_view(complaint.what()).starts_with("the route "), "a refusal names the route");
    }
  }
  for (const auto& [method, path] : lines) {
    const std::optional<std::string> normal = detail::normalise_path(path);
    if (!normal || !path.starts_with('/')) continue;
    check(detail::normalise_path(*normal) == normal, "a path has one normal spelling", path);
    check(detail::percent_decode(*normal, detail::Plus::is_itself) ==
              detail::percent_decode(path, detail::Plus::is_itself),
          "that spelling means the same", path);
    compare(router, method, *normal);
  }
}

}  // namespace
}  // namespace spillway::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::fuzz::play(spillway::fuzz::as_text(data, size));
  return 0;
}
