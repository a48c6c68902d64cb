#include "work.hpp"

#include <chrono>
#include <ctime>
#include <nlohmann/json.hpp>
#include <semaphore>
#include <thread>
#include <utility>

namespace peer {
namespace {

std::chrono::nanoseconds cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// The N of a target that ends in ?ms=N, perhaps with more parameters behind it.
std::chrono::milliseconds time_in(std::string_view target) {
  return std::chrono::milliseconds(std::stoi(std::string(target.substr(target.find('=') + 1))));
}

Reply query(std::chrono::milliseconds hold) {
  static std::counting_semaphore<> places(20);
  if (!places.try_acquire_for(std::chrono::seconds(2))) return {.status = 504, .body = "No place"};
  std::this_thread::sleep_for(hold);
  places.release();
  return {.body = "Queried"};
}

}  // namespace

Reply handle(std::string_view target, std::string body) {
  if (target == "/hello") return {.body = std::string(hello)};
  if (target == "/json") {
    return {.type = "application/json", .body = nlohmann::json{{"message", hello}}.dump()};
  }
  if (target == "/echo") return {.type = octet_stream, .body = std::move(body)};

  if (target.starts_with("/sleep?ms=")) {
    std::this_thread::sleep_for(time_in(target));
    return {.body = "Slept"};
  }
  if (target.starts_with("/cpu?ms=")) {
    for (const auto until = cpu_time() + time_in(target); cpu_time() < until;) {
    }
    return {.body = "Computed"};
  }
  if (target.starts_with("/db?ms=")) return query(time_in(target));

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
