#include <fstream>
#include <random>

#include "service/features/files/unified_diff.h"
#include "tests/sim/process.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

absl::StatusOr<std::string> Patched(const std::string& text,
                                    const std::string& diff) {
  ASSIGN_OR_RETURN(const UnifiedDiff parsed, UnifiedDiff::Parse(diff));
  return parsed.Apply(text);
}

TEST(UnifiedDiffTest, WhatDiffWritesGivesTheNewFile) {
  const sim::ScratchFolder folder;
  std::mt19937 random(7);
  const auto some_text = [&] {
    std::string text;
    for (int i = random() % 60; i > 0; --i)
      text += "ab-+@\\\r\n\n\n\n"[random() % 11];
    return text;
  };
  for (int round = 0; round < 100; ++round) {
    const std::string before = some_text();
    const std::string after = before.substr(0, random() % 60) +
                              some_text().substr(0, 9) + "x" +
                              before.substr(before.size() / 2);
    std::ofstream(folder.path() / "a") << before;
    std::ofstream(folder.path() / "b") << after;
    sim::Process(
        {.argv = {"sh", "-c", absl::StrCat("diff -U", round % 4, " a b > d")},
         .directory = folder.path()})
        .Wait();
    const std::string diff = sim::ReadWholeFile(folder.path() / "d");
    EXPECT_EQ(Must(Patched(before, diff)), after) << diff;
  }
}

TEST(UnifiedDiffTest, AHunkMayMoveButNeverGuesses) {
  const std::string diff = "@@ -1,2 +1,2 @@\n a\n-b\n+c\n";
  EXPECT_EQ(Must(Patched("x\na\nb\n", diff)), "x\na\nc\n");
  EXPECT_THAT(Patched("x\na\nb\na\nb\n", diff),
              FailsWith(v1::REASON_CONFLICT, "several places"));
  EXPECT_THAT(Patched("a\nB\n", diff),
              FailsWith(v1::REASON_CONFLICT, "does not match"));
  EXPECT_THAT(Patched("a\n", "--- /dev/null\n@@ -0,0 +1 @@\n+b\n"),
              FailsWith(v1::REASON_CONFLICT, "exists"));
  EXPECT_THAT(Patched("a", "@@ -1,0 +2 @@\n+b\n"),
              FailsWith(v1::REASON_CONFLICT, "no end"));
  for (const std::string& bad :
       {std::string("hello"), diff + "+d\n", diff.substr(0, diff.size() - 3),
        diff + "--- other\n", "+++ /dev/null\n" + diff}) {
    EXPECT_THAT(Patched("a\nb\n", bad),
                FailsWith(v1::REASON_INVALID_ARGUMENT, "diff: "));
  }
}

}  // namespace

}  // namespace uiwire::service::test
