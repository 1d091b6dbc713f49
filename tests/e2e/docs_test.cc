// Runs the `console` examples of each page, in order, on a new simulated phone.

#include <regex>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

struct Example {
  std::string command;
  std::vector<std::string> output;
};

std::vector<Example> ReadExamples(const std::string& page) {
  std::vector<Example> examples;
  bool in_console = false;
  const std::string text = sim::ReadWholeFile(page);
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StartsWith(line, "```")) {
      in_console = line == "```console";
    } else if (in_console && absl::ConsumePrefix(&line, "$ ")) {
      examples.push_back({std::string(line)});
    } else if (in_console && absl::ConsumePrefix(&line, "> ")) {
      absl::StrAppend(&examples.back().command, "\n", line);
    } else if (in_console && line != "...") {
      examples.back().output.emplace_back(line);
    }
  }
  return examples;
}

// Times, counts of reads and ports differ from run to run.
std::string WithoutNumbers(const std::string& text) {
  return std::regex_replace(
      std::regex_replace(text, std::regex("[0-9][0-9.]*"), "N"),
      std::regex(" +|s?\\)"), " ");
}

class DocsTest : public ServiceTest,
                 public testing::WithParamInterface<const char*> {
  void SetUp() override { Begin({.sdk = 35, .uia2_version = "10.6.6"}); }
};

TEST_P(DocsTest, ExamplesPrintWhatThePageShows) {
  const std::vector<Example> examples =
      ReadExamples(absl::StrCat(UIWIRE_SOURCE_DIR "/", GetParam()));
  ASSERT_THAT(examples, Not(IsEmpty()));
  const std::string folder = rig_.rack().folder();
  std::filesystem::create_directory_symlink(UIWIRE_SOURCE_DIR "/docs",
                                            folder + "/docs");
  for (const Example& example : examples) {
    const Output run = RunProgram(
        {"bash", "-c", "cd '" + folder + "'; exec 2>&1; " + example.command},
        "",
        {"UIWIRE_ADDRESS=" + rig_.address(), "ANDROID_SERIAL=",
         absl::StrCat("PATH=", sim::SiblingProgram("").string(), ":",
                      std::getenv("PATH"))});
    SCOPED_TRACE(example.command + "\n" + run.out);
    if (example.output.empty()) {
      EXPECT_EQ(run.exit_code, 0);
    }
    for (const std::string& line : example.output) {
      EXPECT_THAT(WithoutNumbers(run.out), HasSubstr(WithoutNumbers(line)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Pages, DocsTest,
                         testing::Values("README.md", "docs/selectors.md",
                                         "docs/waits.md", "docs/actions.md",
                                         "docs/batches.md", "docs/errors.md",
                                         "docs/drivers.md", "docs/device.md",
                                         "docs/orchestration.md"));

}  // namespace
}  // namespace uiwire::service::test
