#include <gtest/gtest.h>

#include <fstream>
#include <string>

namespace spillway::test {
namespace {

// Up to the line `last`, or the end. Indentation is left out, since a quotation need not keep it.
std::string unindented_lines(std::istream& source, const std::string& last = "\n") {
  std::string lines = "\n";
  for (std::string line; std::getline(source, line) && line != last;) {
    lines += line.erase(0, line.find_first_not_of(' ')) + '\n';
  }
  return lines;
}

class Manual : public testing::TestWithParam<std::string> {};

// A block of code names its file in its fence: ```cpp examples/hello/main.cpp
TEST_P(Manual, QuotesItsCodeFromTheExamples) {
  std::ifstream page(SOURCE_FOLDER + std::string(GetParam() == "README" ? "/" : "/docs/") + GetParam() +
                     ".md");
  int quotations = 0;
  for (std::string fence; std::getline(page, fence);) {
    if (!fence.starts_with("```cpp") && !fence.starts_with("```cmake") && !fence.starts_with("```yaml")) {
      continue;
    }
    std::ifstream example(SOURCE_FOLDER "/" + fence.substr(fence.find(' ') + 1));
    ASSERT_TRUE(example.is_open()) << "this names no file: " << fence;
    const std::string quotation = unindented_lines(page, "```");
    EXPECT_NE(unindented_lines(example).find(quotation), std::string::npos) << fence << quotation;
    ++quotations;
  }
  EXPECT_GT(quotations, 0);
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual,
                         testing::Values("README", "api", "migrating", "packaging", "tutorial"),
                         [](const auto& page) { return page.param; });

}  // namespace
}  // namespace spillway::test
