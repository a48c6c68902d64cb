// One use of each part of the API. docs/api.md quotes it.
#include <prometheus/counter.h>
#include <prometheus/registry.h>

#include <map>
#include <mutex>
#include <random>
#include <thread>

#include <spillway/configure.hpp>
#include <spillway/json.hpp>
#include <spillway/metrics.hpp>
#include <spillway/server.hpp>
#include <spillway/this_thread.hpp>
#include <spillway/worker_local.hpp>

using namespace std::chrono_literals;
using spillway::Request;
using spillway::Response;

namespace {

struct Order {
  std::string item;
  spillway::Between<1, 99> count;
  std::optional<std::string> note;
};
SPILLWAY_JSON(Order, item, count, note)

struct SoldOut : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Stock {
 public:
  // Looking and changing share one lock, so two orders cannot both get the last item.
  int take(const std::string& item, int count) {
    const std::scoped_lock lock(mutex_);
    const auto found = counts_.find(item);
    if (found == counts_.end() || found->second < count) throw SoldOut("there is not enough " + item);
    return found->second -= count;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, int> counts_{{"tea", 100}};
};

void add_routes(spillway::Server& server) {
  server.get("/users/{id}/files/{path...}", [](const Request& request) {
    const auto id = request.param<int>("id");
    const auto limit = request.query<spillway::Between<1, 1000>>("limit", 100);
    return spillway::json({{"id", id}, {"path", request.param("path")}, {"limit", limit}});
  });

  const auto report = [](const Request& request) {
    spillway::this_thread::sleep_for(50ms, request.stop_token());
    return spillway::bytes("item,count\n", "text/csv");
  };
  server.post("/report", report, {.pool = "slow", .timeout = 5min, .max_body_bytes = 1024});

  server.post("/theme", [](const Request& request) {
    return spillway::redirect("/").set_cookie("theme", request.form<std::string>("theme"), {.max_age = 24h});
  });

  const auto countdown = [](const Request&) {
    return spillway::event_stream([](spillway::Stream& out) {
      for (int left = 3; left > 0; --left) {
        out.send({.data = std::to_string(left), .name = "tick"});
        spillway::this_thread::sleep_for(20ms, out.stop_token());
      }
    });
  };
  server.get("/countdown", countdown, {.pool = "slow"});
}

void add_shop(spillway::Server& server, Stock& stock) {
  server.post("/orders", [&stock](const Request& request) {
    const auto order = spillway::read_json<Order>(request);
    return spillway::json({{"order", order}, {"left", stock.take(order.item, order.count)}}, 201);
  });

  server.on_exception<SoldOut>([](const SoldOut& error) {
    return spillway::problem({.status = 409, .reason = "sold_out", .detail = error.what()});
  });

  server.on_problem([](const spillway::Problem& problem, Response& response) {
    response = spillway::json({{"error", problem.reason}, {"message", problem.detail}});
  });
}

struct Tenant {
  std::string name;
};

void add_tenants(spillway::Server& server) {
  server.before_queue([](const Request& request) -> std::optional<Response> {
    if (!request.route().starts_with("/account")) return std::nullopt;
    const auto name = request.header("X-Tenant");
    if (!name) return spillway::problem({403, "no_tenant", "send the header X-Tenant"});
    request.attach(Tenant{std::string(*name)});
    request.set_client(*name);
    if (*name == "trial") request.set_priority(spillway::Priority::low);
    return std::nullopt;
  });
  server.get("/account",
             [](const Request& request) { return spillway::text(request.attached<Tenant>()->name); });

  server.use([](const Request& request, const spillway::Handler& next) {
    Response response = next(request);
    response.set_header("Cache-Control", "no-store");
    return response;
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::size_t sides = 6;
  const spillway::ServerOptions defaults{
      .admin_listen = "127.0.0.1:9464",
      .pools = {{"slow", {.options = {.max = 2, .queue = 4}}}},
      .cors = {.origins = {"https://app.example"}},
  };
  const spillway::Program program{.settings = {spillway::setting("sides", sides, "Of the die", 2, 100)}};
  spillway::Server server(spillway::configure(argc, argv, defaults, program));

  Stock stock;
  add_routes(server);
  add_shop(server, stock);
  add_tenants(server);

  const auto registry = std::make_shared<prometheus::Registry>();
  auto& rolls = prometheus::BuildCounter().Name("dice_rolls_total").Register(*registry).Add({});
  spillway::add_metrics(server, registry);

  const spillway::WorkerLocal<std::mt19937> random([] { return std::mt19937(std::random_device()()); });
  server.get("/roll", [&](const Request&) {
    rolls.Increment();
    return spillway::json(std::uniform_int_distribution<std::size_t>(1, sides)(*random));
  });

  server.set_ready(false);
  const std::jthread loader([&server](const std::stop_token& stop) {
    spillway::this_thread::sleep_for(100ms, stop);  // load a model, warm a cache
    server.set_ready(true);
  });
  server.run();
}
