#include <prometheus/counter.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>

#include <set>
#include <sstream>

#include <spillway/metrics.hpp>

#include "api/service.hpp"
#include "support/process.hpp"

namespace spillway::test {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;

class Fixed : public prometheus::Collectable {
 public:
  explicit Fixed(std::vector<MetricFamily> families) : families_(std::move(families)) {}

  [[nodiscard]] std::vector<MetricFamily> Collect() const override {
    if (families_.empty()) throw std::runtime_error("there is nothing to collect");
    return families_;
  }

 private:
  std::vector<MetricFamily> families_;
};

MetricFamily one_series(const std::string& name, MetricType type,
                        std::vector<prometheus::ClientMetric::Label> labels = {},
                        const std::string& help = "Help.") {
  MetricFamily family{name, help, type, {{}}};
  family.metric[0].label = std::move(labels);
  return family;
}

// promtool exits with 1 for what does not parse, and with 3 for what is only bad style.
void expect_valid(const std::string& exposition) {
  Process promtool({"promtool", "check", "metrics"}, {.input = exposition});
  EXPECT_THAT(promtool.wait(), testing::AnyOf(0, 3)) << promtool.errors();
  std::set<std::string> series;
  std::istringstream lines(exposition);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_TRUE(line.starts_with('#') || series.insert(line.substr(0, line.rfind(' '))).second) << line;
  }
}

TEST(OwnMetrics, FamiliesOfOneNameAreMerged) {
  Service server;
  for (const char* item : {"tea", "jam"}) {
    const auto registry = std::make_shared<prometheus::Registry>();
    prometheus::BuildCounter().Name("sold_total").Register(*registry).Add({{"item", item}});
    add_metrics(server, registry);
  }
  const std::string exposition = server.admin("/metrics").body;
  EXPECT_THAT(exposition, HasSubstr("sold_total{item=\"tea\"} 0\nsold_total{item=\"jam\"} 0\n"));
  expect_valid(exposition);
}

TEST(OwnMetrics, NothingThatAnApplicationGivesMakesThemInvalid) {
  const std::vector<std::vector<MetricFamily>> faults{
      {},
      {one_series("a", MetricType::Gauge), one_series("a", MetricType::Gauge, {{"b", ""}})},
      {one_series("a", MetricType::Gauge), one_series("a", MetricType::Counter, {{"b", "1"}})},
      {one_series("a", MetricType::Histogram), one_series("a_count", MetricType::Gauge)},
      {one_series("spillway_http_connections", MetricType::Gauge)},
      {one_series("1 a", MetricType::Gauge)},
      {one_series("a", MetricType::Gauge, {{"b-c", "1"}})},
      {one_series("a", MetricType::Gauge, {{"b", "1"}, {"b", "2"}})},
      {one_series("a", MetricType::Histogram, {{"le", "x"}})},
      {one_series("a", MetricType::Gauge, {{"b", "\xFF\"\n\\"}}, "Two\nlines, \\d and \xFF.")}};
  for (const std::vector<MetricFamily>& families : faults) {
    Service server({.log_level = LogLevel::off});
    add_metrics(server, std::make_shared<Fixed>(families));
    const std::string exposition = server.admin("/metrics").body;
    EXPECT_THAT(exposition, HasSubstr("\nspillway_pool_workers{"));
    expect_valid(exposition);
    EXPECT_EQ(server.admin("/live").status, 200);
  }
}

TEST(OwnMetrics, NorDoesTheReasonOfAProblem) {
  Service server;
  server.get("/",
             [](const Request& request) { return problem({409, request.query<std::string>("reason")}); });
  for (const std::string reason : {"%FF", "%FE", "%22%0A%5C", "%00"}) server.fetch("/?reason=" + reason);
  const std::string exposition = server.admin("/metrics").body;
  EXPECT_THAT(exposition, HasSubstr(R"(reason="%FE"} 1)"));
  expect_valid(exposition);
}

}  // namespace
}  // namespace spillway::test
