#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "items/fixtures.hpp"

namespace spillway::test {
namespace {

Client begin_create(const Serving& server, const std::string& name, std::string_view headers = {}) {
  Client client(server.port());
  client.send(request("POST", "/items", draft(name, 1), headers));
  return client;
}

// Has the writes wait behind another process, so that they are then applied together.
std::vector<std::string> verdicts_of_one_batch(const Serving& server, const Database& database,
                                               const std::vector<std::string>& names) {
  const Console blocker = database.console();
  blocker("BEGIN IMMEDIATE");
  std::vector<Client> clients;
  clients.reserve(names.size());
  for (const std::string& name : names) clients.push_back(begin_create(server, name));
  EXPECT_TRUE(eventually([&] { return server.pool("active") == names.size(); }));
  blocker("ROLLBACK");
  std::vector<std::string> verdicts(names.size());
  std::ranges::transform(clients, verdicts.begin(),
                         [](Client& client) { return client.read_reply().verdict(); });
  return verdicts;
}

TEST_F(Sqlite, WritersThatWaitForAnotherProcessLeaveThePlacesToReaders) {
  const Serving server = serve({"--db-connections", "1"});
  create(server);
  const Console blocker = database.console();
  blocker("BEGIN IMMEDIATE");
  std::vector<Client> writers;
  while (writers.size() < 30) writers.push_back(begin_create(server, "nut"));
  ASSERT_TRUE(eventually([&] { return server.pool("active") == writers.size(); }));
  EXPECT_EQ(server.get("/items/1").status, 200);
  blocker("ROLLBACK");
  for (Client& writer : writers) EXPECT_EQ(writer.read_reply().status, 201);
}

TEST_F(Sqlite, WritesThatWaitTogetherShareACommit) {
  const Serving server = serve();
  create(server);
  const auto log_size = [this] { return std::filesystem::file_size(database.address() + "-wal"); };
  const std::size_t at_first = log_size();
  create(server);
  const std::size_t for_one = log_size() - at_first;
  EXPECT_THAT(verdicts_of_one_batch(server, database, std::vector<std::string>(40, "nut")), Each("201"));
  EXPECT_LT(log_size() - at_first, 20 * for_one);
}

TEST_F(Sqlite, OneWritesFailureUndoesNoOther) {
  const Serving server = serve();
  create(server);
  database.run(R"(CREATE TRIGGER refuse AFTER INSERT ON items BEGIN
      SELECT RAISE(FAIL, 'this keeps the row') WHERE NEW.name = 'fail';
      SELECT RAISE(ROLLBACK, 'this ends the transaction') WHERE NEW.name = 'rollback'; END)");
  for (const std::string fault : {"fail", "rollback"}) {
    EXPECT_THAT(verdicts_of_one_batch(server, database, {"nut", fault, "nut"}),
                ElementsAre("201", "500 handler_failed", "201"));
  }
  EXPECT_EQ(database.run("SELECT group_concat(name) FROM items"), "bolt,nut,nut,nut,nut");
}

TEST_F(Sqlite, NorDoesOnesStopWhetherItIsFirstInLineOrNot) {
  const Serving server = serve();
  create(server);
  const Console blocker = database.console();
  blocker("BEGIN IMMEDIATE");
  std::vector<Client> clients;
  for (const char* name : {"left", "nut", "left", "nut"}) {
    clients.push_back(begin_create(server, name));
    ASSERT_TRUE(eventually([&] { return server.pool("active") == clients.size(); }));
  }
  clients[0].vanish();
  clients[2].vanish();
  ASSERT_TRUE(eventually([&] { return server.pool("active") == 2; }));
  blocker("ROLLBACK");
  for (const int index : {1, 3}) EXPECT_EQ(clients[index].read_reply().status, 201);
  EXPECT_EQ(database.run("SELECT group_concat(name) FROM items"), "bolt,nut,nut");
}

// Bytes 120 and 121 of the index are the locks for writing and for a checkpoint. The kernel joins a process's
// adjacent locks, so one look at the second shows whether the first is held with it.
TEST_F(Sqlite, EveryCheckpointIsUnderTheWriteLockAndTheLogStaysShort) {
  constexpr off_t write_lock = 120;
  const std::array replicas{serve({"--db-timeout", "0"}), serve({"--db-timeout", "0"})};
  create(replicas[0]);
  const auto write = [](Client& client) {
    return client.ask(request("POST", "/items", draft(std::string(4000, 'n'), 1)));
  };
  Crowd first(replicas[0].port(), 4, write);
  Crowd second(replicas[1].port(), 4, write);
  const int index = open((database.address() + "-shm").c_str(), O_RDONLY | O_CLOEXEC);
  int checkpoints = 0;
  bool was_locked = false;
  EXPECT_TRUE(eventually([&] {
    flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = write_lock + 1, .l_len = 1, .l_pid = 0};
    fcntl(index, F_GETLK, &lock);
    const bool is_locked = lock.l_type != F_UNLCK;
    EXPECT_TRUE(!is_locked || lock.l_start == write_lock);
    checkpoints += is_locked && !was_locked ? 1 : 0;
    was_locked = is_locked;
    return checkpoints == 3;
  }));
  close(index);
  for (Crowd* crowd : {&first, &second}) EXPECT_THAT(crowd->stop(), Each(Key("201")));
  EXPECT_LT(std::filesystem::file_size(database.address() + "-wal"), 3000 * 4096);
  EXPECT_EQ(database.run("PRAGMA integrity_check"), "ok");
}

// The disk is a small tmpfs, in a namespace that needs no privileges.
TEST(FullDisk, ReadsGoOnAcrossARestartAndWritesComeBackWithTheRoom) {
  const TemporaryFolder disk;
  Process mounter({"unshare", "--map-root-user", "--mount", "sh", "-c",
                   R"(mount -t tmpfs -o size=1m none "$0" && echo mounted && exec sleep 600)", disk.path()});
  ASSERT_TRUE(eventually([&] { return !mounter.output().empty() || mounter.has_ended(); }));
  if (mounter.has_ended()) GTEST_SKIP() << "no tmpfs can be mounted here: " << mounter.errors();
  const std::string process = std::to_string(mounter.id());
  const auto serve = [&] {
    std::vector<std::string> command = spillway({"serve"});
    command.insert(command.begin(),
                   {"nsenter", "--target", process, "--user", "--mount", "--preserve-credentials"});
    return Serving(command, {"--db", disk.path() / "my 100% #1?.db"}, {});
  };
  create(serve());
  const std::string filler = "/proc/" + process + "/root" + disk.path().string() + "/filler";
  ASSERT_FALSE(std::ofstream(filler) << std::string(2UL << 20U, 'x') << std::flush);

  const Serving server = serve();
  Crowd readers(server.port(), 4, [](Client& client) { return client.get("/items/1"); });
  EXPECT_TRUE(readers.sees(20, "200"));
  EXPECT_EQ(create(server).verdict(), "507 storage_full");
  std::filesystem::remove(filler);
  EXPECT_EQ(create(server).json().value("id", 0), 2);
  EXPECT_THAT(readers.stop(), Each(Key("200")));
}

}  // namespace
}  // namespace spillway::test
