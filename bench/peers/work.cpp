#include "work.hpp"

#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

namespace peer {

Reply handle(std::string_view target, std::string body) {
  if (target == "/hello") return {.body = std::string(hello)};
  if (target == "/json") {
    return {.type = "application/json", .body = nlohmann::json{{"message", hello}}.dump()};
  }
  if (target == "/echo") return {.type = octet_stream, .body = std::move(body)};

  if (constexpr std::string_view sleep = "/sleep?ms="; target.starts_with(sleep)) {
    std::this_thread::sleep_for(
        std::chrono::milliseconds(std::stoi(std::string(target.substr(sleep.size())))));
    return {.body = "Slept"};
  }

  constexpr std::string_view users = "/users/";
  constexpr std::string_view posts = "/posts/";
  if (const std::size_t middle = target.find(posts, users.size());
      target.starts_with(users) && middle != std::string_view::npos) {
    const std::string_view user = target.substr(users.size(), middle - users.size());
    return {.body = describe_post(user, target.substr(middle + posts.size()))};
  }
  return {.status = 404, .body = "Not found"};
}

}  // namespace peer
