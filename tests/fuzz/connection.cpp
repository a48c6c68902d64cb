// The input is what a client sends. It is played three times: whole, in pieces, and among mishaps.
#include <random>
#include <stdexcept>

#include <spillway/this_thread.hpp>

#include "fuzz/stage.hpp"

namespace spillway::fuzz {
namespace {

using namespace std::chrono_literals;
using Random = std::minstd_rand;

constexpr std::size_t everything = SIZE_MAX;

Response mirror(const Request& request) {
  std::string seen = std::string(request.path()) + "?" + std::string(request.query_string()) + "\n";
  for (const auto& [name, value] : request.headers()) {
    seen.append(name).append("=").append(value).append("\n");
  }
  Response response = text(seen.append(request.body()), request.query<Between<200, 599>>("status", 200));
  response.set_cookie("c", request.cookie("c").value_or(""));
  return response.set_header("X-Said", request.query("say").value_or(""));
}

Response trickle(const Request& request) {
  return event_stream([&request](Stream& stream) {
    stream.send({.data = request.form("data").value_or("")});
    if (request.query("fail")) throw std::runtime_error("it was asked to");
  });
}

struct Service {
  explicit Service(std::size_t budget)
      : site({.max_header_bytes = 3000,
              .max_body_bytes = 4000,
              .max_buffered_bytes = budget,
              .cors = {.origins = {"*"}}},
             log) {
    pool.execute([](const std::stop_token& stop) { this_thread::sleep_for(24h * 365, stop); });
    for (const Method method : {Method::get, Method::post}) {
      site.router.add({.method = method, .pattern = "/", .handler = mirror, .pool = &pool});
      site.router.add({.method = method, .pattern = "/a/{rest...}", .handler = mirror, .pool = &pool});
      site.router.add({.method = method, .pattern = "/stream", .handler = trickle, .pool = &pool});
      site.router.add({.method = method, .pattern = "/here", .handler = mirror});
    }
  }
  ~Service() { pool.shutdown_now(); }

  Executor pool{{.max = 1, .queue = 0, .policy = Policy::caller_runs},
                {.hooks = {.on_error = [](std::string_view, const std::exception_ptr&) {}}}};
  detail::Log log{LogLevel::off, LogFormat::text};
  detail::Site site;
};

// So that short inputs reach the limits: 0xFF and a count stand for a long run of letters.
std::string inflated(std::string_view input) {
  std::string bytes;
  for (std::size_t at = 0; at < input.size(); ++at) {
    if (input[at] == '\xff' && at + 1 < input.size() && bytes.size() < 40'000) {
      bytes.append(16UL * static_cast<unsigned char>(input[++at]), 'a');
    } else {
      bytes += input[at];
    }
  }
  return bytes;
}

std::string without_what_varies(std::string replies) {
  for (const std::string_view name : {"\r\nDate: ", "\r\nRetry-After"}) {
    for (std::size_t at = replies.find(name); at != std::string::npos; at = replies.find(name, at)) {
      replies.erase(at, replies.find("\r\n", at + name.size()) - at);
    }
  }
  return replies;
}

std::size_t any_size(Random& random) { return 1 + random() % (1UL << random() % 12); }

void take_any_step(Stage& stage, Random& random) {
  switch (random() % 6) {
    case 0:
      stage.wire.tell_of_reset();
      stage.turn();
      break;
    case 1:
      stage.run_handler();
      break;
    case 2:
      stage.wire.window = random() % 2 * any_size(random);
      stage.wire.collect(any_size(random));
      break;
    default:
      stage.wire.deliver(any_size(random));
  }
}

void suffer_any_mishap(Stage& stage, Random& random) {
  detail::Site& site = stage.site;
  switch (random() % 16) {
    case 0:
      stage.wire.is_broken = true;
      break;
    case 1:
      stage.wire.to_server = {};
      break;
    case 2:
      if (site.port.draining.exchange(true)) {
        stage.loop.expire_drain();
      } else {
        stage.loop.drain();
      }
      break;
    case 3:
      site.port.crowded = !stage.loop.evict_one();
      break;
    default:
      stage.pass(1ms * (1UL << random() % 17));
  }
}

bool wait_for_memory(Stage& stage) {
  stage.pass(10ms);
  return !stage.wire.is_closed && stage.site.budget.waiting().wanted > 0;
}

// The end of the input must be enough to end the connection. Time passes only while it waits for memory.
std::string play_out(Stage& stage) {
  stage.wire.window = everything;
  const auto step = [&stage] {
    return stage.wire.tell_of_reset() || stage.turn() || stage.run_handler() ||
           stage.wire.collect(everything) || stage.wire.deliver(everything);
  };
  while (step() || wait_for_memory(stage) || step()) {
  }
  detail::Site& site = stage.site;
  check(stage.wire.is_closed && site.port.connections == 0, "the connection ends", stage.wire.to_client);
  stage.pass(1s);
  check(site.budget.used() == 0 && site.budget.waiting().wanted == 0, "the budget is given back");
  site.port.draining = site.port.crowded = false;
  return without_what_varies(std::move(stage.wire.to_client));
}

void play(std::string_view input) {
  static Service roomy(1UL << 20U);
  static Service cramped(6000);
  const std::string bytes = inflated(input);
  Random random(std::hash<std::string_view>{}(input));

  Stage whole(roomy.site, bytes);
  const std::string expected = play_out(whole);

  Stage split(roomy.site, bytes);
  if (bytes.size() < 300 && random() % 2 == 0) {
    while (split.wire.deliver(1)) {
    }
  }
  while (!split.wire.is_closed) take_any_step(split, random);
  const std::string actual = play_out(split);
  check(actual == expected, "the replies are the same however the bytes are split",
        expected + "\n----\n" + actual);

  Stage troubled(cramped.site, bytes);
  for (int step = 0; step < 300 && !troubled.wire.is_closed; ++step) {
    if (random() % 8 == 0) {
      suffer_any_mishap(troubled, random);
    } else {
      take_any_step(troubled, random);
    }
  }
  play_out(troubled);
}

}  // namespace
}  // namespace spillway::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::fuzz::play(spillway::fuzz::as_text(data, size));
  return 0;
}
