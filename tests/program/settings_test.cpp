#include "program/common.hpp"

namespace spillway::test {
namespace {

struct Ended {
  int status;
  std::string output;
  std::string errors;
};

Ended run_to_end(const std::vector<std::string>& arguments, const Launch& launch = {}) {
  Process process(spillway(arguments), launch);
  return {process.wait(), process.output(), process.errors()};
}

Ended check_file(std::string_view contents) {
  const TemporaryFolder folder;
  return run_to_end({"serve", "--check", "--config", folder.write("my.toml", contents)});
}

void expect_wrong_setting(const Ended& ended, const std::string& complaint) {
  EXPECT_EQ(ended.status, 2) << complaint;
  EXPECT_THAT(ended.errors, HasSubstr(complaint));
  EXPECT_EQ(std::ranges::count(ended.errors, '\n'), 1) << ended.errors;
  EXPECT_EQ(ended.output, "");
}

TEST(Settings, AWrongFlagIsNamed) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--max", "0"}, "--max must be a whole number from 1"},
      {{"--max", "many"}, "--max must be a whole number from 1 to 1000000, not 'many'"},
      {{"--core", "-1"}, "--core must be"},
      {{"--core", "8", "--max", "4"}, "max (4) must not be less than core (8)"},
      {{"--queue", "1.5"}, "--queue must be a whole number from 0, or unbounded"},
      {{"--policy", "drop"}, "--policy must be one of abort, caller-runs, discard, discard-oldest"},
      {{"--queue-timeout", "5"}, "--queue-timeout must be a duration with a unit"},
      {{"--idle-timeout", "99999999999h"}, "--idle-timeout must be a year at most"},
      {{"--prestart=maybe"}, "--prestart must be true or false"},
      {{"--prestart", "false"}, "--name=false for a switch"},
      {{"--listen", "localhost"}, "--listen must be HOST:PORT"},
      {{"--max-body-bytes", "8M"}, "--max-body-bytes must be a size"},
      {{"--max-body-bytes", "1.5"}, "--max-body-bytes must be a size"},
      {{"--policy", "DiscardNewestPolicy"}, "--policy must be one of"},
      {{"--listen", "127.0.0.1:65536"}, "--listen must be HOST:PORT"},
      {{"--db-connections", "0"}, "--db-connections must be"},
      {{"--tls-cert", "cert.pem"}, "tls-cert and tls-key must be given together"},
      {{"--qeueu", "3"}, "unknown setting '--qeueu'; the nearest is '--queue'"},
      {{"--keep-alive=3s"}, "the nearest is '--worker-keep-alive'"},
      {{"--max"}, "--max"},
      {{"--max", "--prestart"}, "--max needs a value"},
      {{"--config", "absent.toml"}, "cannot read absent.toml: No such file"},
      {{"--config", "."}, "cannot read .: Is a directory"}};
  for (auto [flags, complaint] : cases) {
    flags.insert(flags.begin(), "serve");
    expect_wrong_setting(run_to_end(flags), complaint);
  }
  expect_wrong_setting(run_to_end({"serve"}, {.environment = {"SPILLWAY_DB_TIMEOUT=soon"}}),
                       "SPILLWAY_DB_TIMEOUT must be");
  EXPECT_EQ(run_to_end({"sreve"}).status, 2);
}

TEST(Settings, APortThatIsTakenIsAFailedStart) {
  const Serving first;
  const std::string taken = "127.0.0.1:" + std::to_string(first.port());
  for (const auto& [listen, admin] :
       {std::pair<std::string, std::string>{taken, "127.0.0.1:0"}, {"127.0.0.1:0", taken}}) {
    const Ended second = run_to_end({"serve", "--listen", listen, "--admin-listen", admin});
    EXPECT_EQ(second.status, 1);
    EXPECT_EQ(second.errors, "error: cannot listen on " + taken + ": Address already in use\n");
    EXPECT_EQ(second.output, "");
  }
}

TEST(Settings, AFlagBeatsTheEnvironmentWhichBeatsTheFile) {
  const TemporaryFolder folder;
  const std::string file =
      folder.write("my.toml", "max = 1\nqueue = 1\npolicy = 'discard'\nprestart = true\n");
  const Ended ended =
      run_to_end({"serve", "--check", "--max", "3", "--prestart=false"},
                 {.environment = {"SPILLWAY_CONFIG=" + file, "SPILLWAY_MAX=2", "SPILLWAY_QUEUE=2",
                                  "SPILLWAY_POLICY=", "SPILLWAY_PORT=tcp://injected"}});
  EXPECT_THAT(ended.output, HasSubstr("\nmax = 3\n# core = 3\nqueue = 2\npolicy = \"discard\"\n"));
  EXPECT_THAT(ended.output, HasSubstr("core-timeout = false\nprestart = false\ngrowth"));
}

TEST(Settings, AVariableThatWasSurelyMeantIsNeverIgnored) {
  const auto check_with = [](const std::vector<std::string>& variables) {
    return run_to_end({"serve", "--check"}, {.environment = variables});
  };
  for (const auto& [typed, meant] :
       std::vector<std::pair<std::string, std::string>>{{"SPILLWAY_QUEUE_TIMOUT", "QUEUE_TIMEOUT"},
                                                        {"SPILLWAY_ADMIN_TOKN", "ADMIN_TOKEN"},
                                                        {"SPILLWAY_MXA", "MAX"},
                                                        {"spillway_max", "MAX"},
                                                        {"SPILLWAY_QUEUETIMEOUT", "QUEUE_TIMEOUT"},
                                                        {"SPILLWAY_DB_URL", "DB"}}) {
    const Ended ended = check_with({typed + "=sesame"});
    expect_wrong_setting(ended, "the nearest is SPILLWAY_" + meant + "\n");
    EXPECT_THAT(ended.errors, testing::AllOf(HasSubstr(typed), Not(HasSubstr("sesame"))));
  }
  expect_wrong_setting(check_with({"SPILLWAY_DB="}), "SPILLWAY_DB is empty");
  EXPECT_EQ(run_to_end({"serve", "--check", "--db", "my.db"}, {.environment = {"SPILLWAY_DB="}}).status, 0);
  EXPECT_EQ(check_with({"SPILLWAY_PORT=1", "SPILLWAY_DB_PORT=1", "SPILLWAY_PORT_8080_TCP=1",
                        "SPILLWAY_DB_SERVICE_HOST=1", "SPILLWAY_COMMIT=1",
                        "SPILLWAY_ADMIN_TOKEN=", "SPILLWAY_DB_URL=a", "SPILLWAY_DB=a"})
                .errors,
            "");
}

TEST(Settings, WhatHasOneMeaningIsTakenAsPeopleTypeIt) {
  const std::vector<std::array<std::string, 3>> cases{
      {"max-body-bytes", "8MB", "max-body-bytes = 8000000"},
      {"max-buffered-bytes", "500MiB", "max-buffered-bytes = 524288000"},
      {"max-header-bytes", "1.5 kb", "max-header-bytes = 1500"},
      {"listen", ":8081", "listen = \"127.0.0.1:8081\""},
      {"admin-listen", "8081", "admin-listen = \"127.0.0.1:8081\""},
      {"policy", "CallerRuns", "policy = \"caller-runs\""},
      {"policy", "CALLER_RUNS", "policy = \"caller-runs\""},
      {"policy", "AbortPolicy", "policy = \"abort\""},
      {"policy", "DiscardOldestPolicy", "policy = \"discard-oldest\""},
      {"queue_timeout", "2s", "queue-timeout = \"2s\""}};
  for (const auto& [name, typed, line] : cases) {
    EXPECT_THAT(run_to_end({"serve", "--check", "--" + name, typed}).output, HasSubstr(line + "\n"));
    EXPECT_THAT(check_file(std::string(name).append(" = '").append(typed) + "'").output,
                HasSubstr(line + "\n"));
  }
}

TEST(Settings, MaxRisesToALargerCore) {
  EXPECT_THAT(run_to_end({"serve", "--check", "--core", "100"}).output,
              HasSubstr("\n# max = 100\ncore = 100\n"));
  EXPECT_THAT(run_to_end({"serve", "--check", "--core", "10"}).output,
              HasSubstr("\n# max = 64\ncore = 10\n"));
}

TEST(Settings, ANamedPoolTakesTheFlagsDefaultsAndNotTheTopLevels) {
  const std::string output = check_file("queue = 7\n[pools.reports]\nmax = 2\nroutes = ['/cpu']\n").output;
  EXPECT_THAT(output, HasSubstr("[pools.reports]\nmax = 2\n# core = 2\nqueue = 1024\n"));
  EXPECT_THAT(output, HasSubstr("request-timeout = \"30s\"\nstuck-after = \"60s\"\nroutes = [\"/cpu\"]\n"));
}

TEST(Settings, WhatCheckPrintsCanBeReadAgain) {
  const std::string once =
      check_file("queue = 'unbounded'\nidle-timeout = '1.5m'\n[pools.a]\nroutes = ['/db']").output;
  EXPECT_THAT(once, HasSubstr("idle-timeout = \"90s\""));
  EXPECT_EQ(check_file(once).output, once);
}

TEST(Settings, InWhatCheckPrintsCoreAndMaxStillFollowEachOther) {
  const TemporaryFolder folder;
  const std::string of_max = folder.write("max.toml", run_to_end({"serve", "--check", "--max", "8"}).output);
  const Serving server({"--config", of_max, "--max", "4"});
  EXPECT_EQ(server.pool("core"), 4);
  EXPECT_EQ(server.patch("/pools/default", R"({"max": 40})").json().at("core"), 40);

  const std::string of_core =
      folder.write("core.toml", run_to_end({"serve", "--check", "--core", "8"}).output);
  EXPECT_EQ(Serving({"--config", of_core, "--core", "100"}).pool("max"), 100);
}

TEST(Settings, CheckAndServeRefuseTheSameRoutes) {
  const TemporaryFolder folder;
  const std::string file = folder.write("my.toml", "[pools.a]\nroutes = ['/items/1']");
  const std::string complaint = "pool a lists the route '/items/1', and there is no such route";
  expect_wrong_setting(run_to_end({"serve", "--config", file}), complaint);
  expect_wrong_setting(run_to_end({"serve", "--config", file, "--check"}), complaint);
  EXPECT_EQ(check_file("[pools.a]\nroutes = ['/items/{id}', '/stream']").status, 0);
}

TEST(Settings, CheckNeedsNeitherThePortNorTheDatabase) {
  const Serving running;
  const TemporaryFolder folder;
  const Ended ended =
      run_to_end({"serve", "--check", "--listen", "127.0.0.1:" + std::to_string(running.port()), "--db",
                  folder.write("my.db", "this is no database")});
  EXPECT_EQ(ended.status, 0);
  EXPECT_EQ(ended.errors, "");
}

TEST(Settings, AFileReadsTheSameAsPeopleSaveAndTypeIt) {
  const std::string clean = check_file("max = 1000\nqueue-timeout = \"2s\"\npolicy = \"discard\"\n").output;
  EXPECT_THAT(clean, HasSubstr("\nmax = 1000\n"));
  EXPECT_EQ(check_file("\xEF\xBB\xBFmax = 1000\r\nqueue-timeout = \"2s\"\r\npolicy = \"discard\"").output,
            clean);
  EXPECT_EQ(check_file("# mine\n\tmax=1_000  # many\nqueue-timeout = '2 s'\npolicy = 'Discard '\n").output,
            clean);
  EXPECT_EQ(check_file("max = 1000.0\nqueue-timeout = '2s'\npolicy = 'discard'").output, clean);
}

TEST(Settings, AFaultInTheFileIsGivenWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"max = 1\nqueue_timout = '2s'",
       "my.toml:2: unknown setting 'queue_timout'; the nearest is 'queue-timeout'"},
      {"queue-timeout = '1s'\nqueue_timeout = '2s'", "my.toml:2: queue_timeout is given twice"},
      {"max-body-bytes = 8MB", "my.toml:1: a size with a unit needs quotes"},
      {"max = 1\nqueue\u00A0= 2", "my.toml:2: this line has a no-break space"},
      {"queue-timeout = '2\u00A0s'", "which has a no-break space"},
      {"db = 'my.db\u00A0'", "my.toml:1: db begins or ends with a no-break space"},
      {"\n\npolicy = 'drop'", "my.toml:3: policy must be one of"},
      {"max = [1]", "my.toml:1: max must be a single value"},
      {"max = 1.5", "my.toml:1: max must be a whole number"},
      {"max = 1\nqueue-timeout = 2s", R"(my.toml:2: a duration needs quotes, as in queue-timeout = "2s")"},
      {"[pools.a]\r\n  stuck-after=1.5m # long\r\n", "my.toml:2: a duration needs quotes"},
      {"policy = abort\nmax = 1", "my.toml:1: the value of policy needs quotes"},
      {"listen = 127.0.0.1:80", "my.toml:1: the value of listen needs quotes"},
      {"queue = unbounded", "my.toml:1: the value of queue needs quotes"},
      {"max = 4k", "my.toml:1: this is not TOML"},
      {"queue-timeout = '2s", "my.toml:1: this is not TOML"},
      {"queue-timeout = 0\nqueue-timeout = 0", "my.toml:2: this is not TOML"},
      {"[pools.a]\nlog-level = 'warn'",
       "my.toml:2: log-level is not a pool's setting: it belongs at the top"},
      {"[pools.a]\ndb-timeout = '1s'", "my.toml:2: db-timeout is not a pool's setting"},
      {"routes = ['/cpu']", "my.toml:1: routes belongs to a pool"},
      {"max = 1\nmax = 2", "my.toml:2: this is not TOML"},
      {"[pool.a]\nmax = 1", "my.toml:1: unknown setting 'pool'; the nearest is 'pools'"},
      {"[pools.a]\nroute = ['/cpu']", "my.toml:2: unknown setting 'route'; the nearest is 'routes'"},
      {"[pools.a]\nroutes = '/cpu'", "my.toml:2: routes must be a list"},
      {"\n[pools.a]\nmax = 1\ncore = 2", "my.toml:2: max (1) must not be less than core (2)"},
      {"[pools.a]\nroutes = ['/cpu']\n[pools.b]\nroutes = ['/cpu']",
       "'/cpu' is listed by two pools, a and b"},
      {"[pools.'a b']", "the pool 'a b' needs a name"}};
  for (const auto& [contents, complaint] : cases) expect_wrong_setting(check_file(contents), complaint);
}

TEST(Settings, NoMessageRepeatsASecret) {
  for (const Ended& ended :
       {run_to_end({"serve", "--check", "--admin-token", "sesame"}),
        run_to_end({"serve", "--admin-tokn", "sesame"}), run_to_end({"serve", "--admin-tokn=sesame"}),
        check_file("admin-token = sesame"), check_file("admin-token = true-sesame")}) {
    EXPECT_THAT(ended.output + ended.errors,
                testing::AllOf(Not(HasSubstr("sesame")), Not(testing::IsEmpty())));
  }
}

TEST(Settings, HelpIsGroupedAndGivesDefaults) {
  const Ended help = run_to_end({"serve", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.output, HasSubstr("The default pool:"));
  EXPECT_THAT(help.output, testing::ContainsRegex("--queue-timeout DURATION[^\n]*\\[5s\\]"));
  EXPECT_THAT(run_to_end({"--version"}).output, testing::MatchesRegex("spillway [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Settings, TheLogCanBeJson) {
  Serving server({"--log-format", "json", "--log-level", "error"});
  EXPECT_EQ(server.get("/fail").status, 500);
  EXPECT_EQ(server.stop(SIGTERM), 0);
  const nlohmann::json line = nlohmann::json::parse(server.process().errors());
  EXPECT_EQ(line.at("level"), "error");
  EXPECT_EQ(line.at("message"), "GET /fail failed: /fail was asked to");
}

}  // namespace
}  // namespace spillway::test
