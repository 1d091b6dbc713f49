#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

constexpr char kTapRemember[] =
    "steps { act { action { tap { target { text: 'Remember me' } } } } } ";

TEST_P(ConformanceTest, ABatchRunsEveryKindOfStep) {
  const v1::BatchResponse batch = Must(
      Batch(absl::StrCat("steps { dump {} } steps { find { selector { role: "
                         "'input' } } } steps { map {} }",
                         kTapRemember,
                         "steps { wait_for { until { selector { text: "
                         "'Remember me' } condition: CONDITION_CHECKED } } }"
                         "steps { sleep { nanos: 1000000 } } steps { "
                         "screenshot { max_width: 108 } }"
                         "steps { optional: true act { action { tap { target { "
                         "text: 'Allow' } } }",
                         kSoon, "} }")));
  std::vector<std::string> lines;
  for (const v1::StepResult& step : batch.results()) {
    lines.push_back(absl::StrCat(step.number(), " ", step.summary()));
  }
  EXPECT_THAT(
      lines,
      ElementsAre(absl::StrCat("1 dumped ", LoginNodes(), " nodes"),
                  "2 found 2 matches", "3 mapped 4 controls",
                  StartsWith(ios() ? "4 tapped Other" : "4 tapped CheckBox"),
                  StartsWith("5 waited"), "6 slept 0.001s",
                  "7 took a 108x240 screenshot", StartsWith("8 skipped")));
  EXPECT_TRUE(batch.results(7).skipped());
  EXPECT_EQ(batch.results(1).find().match_count(), 2);
}

TEST_F(ServiceTest, OneBadStepRefusesTheWholeBatch) {
  const std::pair<const char*, const char*> cases[] = {
      {"find {}", "steps[1].find.selector"},
      {"dump { serial: 'x' }", "steps[1].dump.serial"},
      {"sleep { seconds: -1 }", "steps[1].sleep"},
      {"act { action { press { key: 'bakc' } } }",
       "steps[1].act.action.press.key"},
      {"optional: true", "steps[1]: give one of"}};
  for (const auto& [step, field] : cases) {
    const auto outcome =
        Batch(absl::StrCat(kTapRemember, "steps { ", step, " }"));
    EXPECT_THAT(outcome, FailsWith(v1::REASON_INVALID_ARGUMENT, field));
    EXPECT_EQ(DetailOf(outcome).step(), 2);
  }
  EXPECT_EQ(Streams(), 0);
}

TEST_F(ServiceTest, TheFirstFailureEndsABatchAndSaysWhatRan) {
  const auto outcome =
      Batch(absl::StrCat(kTapRemember,
                         "steps { optional: true act { action { tap { target { "
                         "text: 'Sign in' } } }",
                         kSoon, "} }", kTapRemember));
  EXPECT_THAT(outcome, FailsWith(v1::REASON_NOT_ACTIONABLE, "step 2"));
  EXPECT_THAT(DetailOf(outcome).completed(), ElementsAre(StartsWith("tapped")));
  EXPECT_THAT(DetailOf(outcome).task_id(), Not(IsEmpty()));
  EXPECT_THAT(Inputs(), SizeIs(1));
}

TEST_F(ServiceTest, AnUnreadableScreenSkipsNoOptionalStep) {
  Sim("fault null-root");
  const auto outcome =
      Batch(absl::StrCat("steps { act { action { press { key: 'back' } } } }"
                         "steps { optional: true act { action { tap { target { "
                         "text: 'Allow' } } }",
                         kSoon, "} }"));
  EXPECT_THAT(outcome,
              FailsWith(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "step 2"));
  // Input was sent, so nothing may retry this by itself.
  EXPECT_EQ(outcome.status().code(), absl::StatusCode::kAborted);
  EXPECT_FALSE(DetailOf(outcome).retryable());
}

TEST_F(ServiceTest, ABatchsTimeoutCutsASleepShort) {
  EXPECT_THAT(Batch(absl::StrCat("steps { sleep { seconds: 600 } }",
                                 kTapRemember, kSoon)),
              FailsWith(v1::REASON_TIMEOUT, "step 1: the batch's timeout"));
  EXPECT_THAT(Inputs(), IsEmpty());
}

TEST_F(ServiceTest, ResultsThatOverflowAreCutAndFlagged) {
  const v1::BatchResponse batch = Must(Batch(absl::StrCat(
      kTapRemember,
      "steps { dump {} } steps { dump {} } max_reply_bytes: 6000")));
  EXPECT_LE(batch.ByteSizeLong(), 6000);
  EXPECT_TRUE(batch.results(1).has_dump());
  EXPECT_TRUE(batch.results(2).truncated());
  EXPECT_EQ(batch.results(2).summary(), "dumped 7 nodes");
}

TEST_F(ServiceTest, TheLargestErrorStillFitsInTheTrailers) {
  std::string wide;
  for (int i = 0; i < 70; ++i) wide += "😃";
  Sim("screen feed");
  Sim("banner " + wide);
  std::string steps;
  for (int i = 0; i < 99; ++i)
    steps +=
        "steps { wait_for { until { selector { text: '" + wide + "' } } } }";
  steps += absl::StrCat("steps { wait_for {", kSoon);
  for (int i = 0; i < 16; ++i)
    steps += "until { selector { text: 'x" + wide + "' } }";
  const auto outcome = Batch(steps + "} }");
  EXPECT_THAT(outcome, FailsWith(v1::REASON_TIMEOUT, "step 100"));
  EXPECT_THAT(DetailOf(outcome).completed(), Not(IsEmpty()));
}

}  // namespace
}  // namespace uiwire::service::test
