#include "service/drivers/android/logs/log_parsers.h"
#include "service/features/logs/log_lines.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

TEST(LogcatTest, ReadsEachFormOfALine) {
  std::string text;
  for (const LogLinePtr& line : ParseLog(
           "--------- beginning of main\n"
           "         1700000000.123 10121  4001  4002 W Wi Fi:x : a: b\r\n"
           "         1700000000.124  root     1     1 I init    :  indented\n"
           "         1700000000.125 12345 12346 F libc    :\n"
           "         1700000000.126     7     7 D T       : \xFF\n"
           "read: Unexpected EOF!\n"))
    text += absl::StrCat(line->uid.value_or(-1), " ", FormatLogLine(*line));
  EXPECT_EQ(text,
            "10121 2023-11-14T22:13:20.123Z  4001  4002 W Wi Fi:x: a: b\n"
            "-1 2023-11-14T22:13:20.124Z     1     1 I init:  indented\n"
            "-1 2023-11-14T22:13:20.125Z 12345 12346 F libc: \n"
            "-1 2023-11-14T22:13:20.126Z     7     7 D T: \uFFFD\n");
}

TEST(LogcatTest, ASecondReadLosesOnlyItsRepeats) {
  LogCursor cursor;
  for (const int time : {4, 5, 5}) cursor.Advance({time});
  std::vector<int> kept;
  for (const int time : {4, 5, 5, 5, 6, 5}) {
    if (!cursor.Skip({time})) kept.push_back(time);
  }
  EXPECT_THAT(kept, ElementsAre(5, 6, 5));
}

TEST(CrashesTest, UpToAndroid8OnlyTheTombstoneNamesTheApp) {
  const LogLines log = ParseLog(
      "1.571 u0_a5  4100  4188 F libc    : Fatal signal 11 (SIGSEGV), code 1, "
      "fault addr 0x0 in tid 4188 (mqt_js)\n"
      "1.640 10005  4300  4300 F DEBUG   : pid: 4100, tid: 4188, name: mqt_js  "
      ">>> com.example.guide <<<\n");
  EXPECT_EQ(log[0]->uid, 10005);
  const std::vector<Crash> crashes = FindCrashes(log);
  ASSERT_THAT(crashes, SizeIs(1));
  EXPECT_TRUE(crashes[0].IsOf("com.example.guide"));
}

TEST(CrashesTest, ReportsThatInterleaveStayApart) {
  const std::vector<Crash> crashes = FindCrashes(
      ParseLog("1.000 7 7 E AndroidRuntime: Process: a.b:sync, PID: 7\n"
               "1.000 8 8 E AndroidRuntime: Process: a.bc, PID: 8\n"
               "1.000 7 7 E AndroidRuntime: Ours\n"
               "1.000 8 8 E AndroidRuntime: Theirs\n"));
  ASSERT_THAT(crashes, SizeIs(2));
  EXPECT_THAT(crashes[0].lines, ElementsAre("Ours"));
  EXPECT_TRUE(crashes[0].IsOf("a.b"));
  EXPECT_FALSE(crashes[1].IsOf("a.b"));
}

}  // namespace
}  // namespace uiwire::service::test
