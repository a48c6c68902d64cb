#include <sstream>

#include <spillway/sizing.hpp>

#include "program/common.hpp"

namespace spillway::test {
namespace {

std::vector<std::string> command_of(const std::string& line) {
  std::istringstream words(line);
  return spillway({std::istream_iterator<std::string>(words), {}});
}

std::string output_of(const std::string& line) {
  Process process(command_of(line));
  EXPECT_EQ(process.wait(), 0) << line << ": " << process.errors();
  return process.output();
}

TEST(Size, TheFiguresFollowFromTheScarcestResource) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--workers 10 --task 200ms --max-wait 5s", R"(50,"max_wait_s":5,"queue":250,"useful_workers":10)"},
      {"--workers 10 --task 1s --deadline 5s", R"(10,"max_wait_s":4,"queue":40,"useful_workers":10)"},
      {"--workers 200 --task 100ms --db-connections 20",
       R"(200,"max_wait_s":5,"queue":1000,"useful_workers":20)"},
      {"--workers 200 --task 100ms --db-connections 20 --db-hold 25ms --max-wait 500ms",
       R"(800,"max_wait_s":0.5,"queue":400,"useful_workers":80)"},
      {"--workers 64 --task 20ms --cores 4 --cpu 20ms --db-connections 9",
       R"(200,"max_wait_s":5,"queue":1000,"useful_workers":4)"},
      {"--workers 1 --task 400ms --max-wait 1s", R"(2.5,"max_wait_s":1,"queue":2,"useful_workers":1)"},
      {"--workers 3 --task 1s --max-wait 0", R"(3,"max_wait_s":0,"queue":0,"useful_workers":3)"},
      {"--rate 2.2 --task 25s", R"(2.2,"max_wait_s":5,"queue":11,"useful_workers":55,"workers_needed":55)"},
      {"--rate 100 --task 70ms", R"(100,"max_wait_s":5,"queue":500,"useful_workers":7,"workers_needed":7)"}};
  for (const auto& [flags, figures] : cases) {
    EXPECT_EQ(output_of("size --json " + flags), R"({"throughput_per_s":)" + figures + "}\n") << flags;
  }
}

TEST(Size, TheQueueIsRoundedDownExactly) {
  for (std::size_t workers = 1; workers <= 40; ++workers) {
    for (std::size_t task_ms = 1; task_ms <= 300; ++task_ms) {
      const Workload workload{
          .workers = workers, .task = std::chrono::milliseconds(task_ms), .max_wait = 2100ms};
      const Sizing sizing = size_pool(workload);
      ASSERT_EQ(sizing.queue, workers * 2100 / task_ms);
      ASSERT_EQ(sizing.max, workers);
    }
  }
}

TEST(Size, ItExplainsItsSumsAndTheirLimits) {
  const std::string text = output_of("size --workers 10 --task 200ms --max-wait 5s --rate 80");
  for (const char* part : {"10 useful workers ÷ 200ms = 50 a second", "upper estimate", "× 5s = 250",
                           "25 a second, and the full queue takes 10s. Only 125", "No queue absorbs lasting",
                           "needs 16 workers, which is more than there are"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(output_of("size --rate 500 --task 20ms --cores 2"), HasSubstr("no number of them"));
  EXPECT_THAT(output_of("size --workers 1 --task 3s --deadline 5s"), HasSubstr("6s misses the deadline"));
}

TEST(Size, ServeTakesTheFlagsThatItPrints) {
  const std::string text =
      output_of("size --workers 200 --task 1s --deadline 5s --db-connections 20 --db-hold 300ms");
  const std::string advised = text.substr(text.find("serve --"));
  EXPECT_EQ(advised,
            "serve --max 67 --queue 266 --queue-timeout 4s --request-timeout 5s --db-connections 20\n");
  EXPECT_THAT(output_of(advised + " --check"), HasSubstr("queue = 266"));
  EXPECT_THAT(output_of("size --workers 2 --task 40s"), HasSubstr("--request-timeout 85s"));
}

TEST(Size, AWrongQuestionIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--workers 1", "--task is needed"},
      {"--task 1s", "--workers or --rate is needed"},
      {"--task 1s --workers 0", "--workers must be a whole number from 1"},
      {"--task 200 --workers 1", "--task must be a duration with a unit"},
      {"--task 1s --rate nan", "--rate must be a number above 0"},
      {"--task 1s --wrokers 1", "the nearest is '--workers'"},
      {"--task 1s --workers 1 --deadline 1s", "--deadline must be longer than --task"},
      {"--task 1s --workers 1 --deadline 5s --max-wait 1s", "not both"},
      {"--task 1s --workers 1 --db-hold 1s", "--db-hold needs --db-connections"},
      {"--task 1s --workers 1 --cores 1 --cpu 2s", "--cpu must be above 0, and no longer than --task"}};
  for (const auto& [flags, complaint] : cases) {
    Process process(command_of("size " + flags));
    EXPECT_EQ(process.wait(), 2) << flags;
    EXPECT_THAT(process.errors(), HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace spillway::test
