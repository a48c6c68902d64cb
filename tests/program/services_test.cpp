#include "program/common.hpp"

namespace spillway::test {
namespace {

// The command stands for apt-get, and fails after it has enabled its service.
TEST(Installing, LeavesNoServiceEnabledThatWasNotBefore) {
  const TemporaryFolder root;
  const std::filesystem::path units = root.path() / "etc/systemd/system/multi-user.target.wants";
  const std::filesystem::path scripts = root.path() / "etc/rc2.d";
  for (const auto& folder : {units, scripts}) create_directories(folder);
  root.write(units / "old.service", "");
  root.write(scripts / "S01old", "");

  Process install({WITHOUT_SERVICES_SCRIPT, root.path(), "sh", "-c", R"(touch "$@"; exit 5)", "sh",
                   units / "new.service", scripts / "S01new"});
  EXPECT_EQ(install.wait(), 5) << install.errors();
  std::vector<std::string> left;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root.path())) {
    if (entry.is_regular_file()) left.push_back(entry.path().filename());
  }
  EXPECT_THAT(left, testing::UnorderedElementsAre("old.service", "S01old", "K01new"));
}

}  // namespace
}  // namespace spillway::test
