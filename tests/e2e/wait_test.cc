#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

TEST_P(ConformanceTest, AWaitStreamsProgressAndEndsOnAnyExpectation) {
  std::vector<v1::WaitProgress> polls;
  const v1::WaitResult result =
      Must(Wait("until { selector { resource_id: 'error' } } until { selector "
                "{ text: 'Welcome' } }"
                "progress_interval {}",
                [&](const v1::WaitProgress& progress) {
                  polls.push_back(progress);
                  if (polls.size() == 3) Sim("screen home");
                }));
  EXPECT_EQ(polls[0].observed(), "no match | no match");
  EXPECT_EQ(polls[0].task_id(), result.task_id());
  EXPECT_EQ(polls.back().poll_count(), result.poll_count());
  EXPECT_EQ(result.matched_index(), 1);
  EXPECT_EQ(result.condition(), v1::CONDITION_PRESENT);
  EXPECT_EQ(Only(result.elements(0).ref()).text(), "Welcome");
}

TEST_P(ConformanceTest, ATimeoutFoldsWhatItSawAndOffersNearMisses) {
  const auto outcome =
      Wait(absl::StrCat("until { selector { text: 'Sign In' } }", kSoon));
  EXPECT_EQ(outcome.status().code(), absl::StatusCode::kDeadlineExceeded);
  EXPECT_THAT(outcome,
              FailsWith(v1::REASON_TIMEOUT, "there is a Button \"Sign in\""));
  EXPECT_THAT(std::string(outcome.status().message()),
              testing::ContainsRegex(
                  "no match \\([0-9]+ reads\\)\n  at the last read"));
  EXPECT_TRUE(DetailOf(outcome).retryable());
  EXPECT_EQ(DetailOf(outcome).details().at("last_match_count"), "0");
}

TEST_P(ConformanceTest, AStaleRefIsAbsentAndAnUnknownOneIsRefused) {
  const std::string ref = Must(Map()).entries(0).ref();
  Sim("screen home");
  EXPECT_THAT(Wait("until { selector { locator: '" + ref +
                   "' } condition: CONDITION_HIDDEN }"),
              IsOk());
  EXPECT_THAT(Act("tap { target { locator: '" + ref + "' } }"),
              FailsWith(v1::REASON_STALE_REF, ref));
  EXPECT_THAT(Wait("until { selector { locator: '@e999' } condition: "
                   "CONDITION_ABSENT }"),
              FailsWith(v1::REASON_STALE_REF, "not a ref"));
  EXPECT_THAT(Inputs(), IsEmpty());
}

TEST_P(AndroidConformanceTest, ALockedPhoneProvesNoAbsence) {
  Sim("lock");
  EXPECT_THAT(
      Wait(absl::StrCat(
          "until { selector { text: 'Sign in' } condition: CONDITION_ABSENT }",
          kSoon)),
      FailsWith(v1::REASON_TIMEOUT, "the phone is locked"));
}

TEST_F(ServiceTest, ADarkDisplayProvesNoAbsence) {
  Must(Act("press { key: 'sleep' }"));
  EXPECT_THAT(
      Wait(absl::StrCat(
          "until { selector { text: 'Sign in' } condition: CONDITION_ABSENT }",
          kSoon)),
      FailsWith(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "no window"));
}

TEST_F(ServiceTest, IdleHoldsOnlyOnceTheScreenStopsChanging) {
  Sim("screen feed");
  int changes = 0;
  const v1::WaitResult result =
      Must(Wait("until { condition: CONDITION_IDLE idle_time { seconds: 2 } } "
                "progress_interval {}",
                [&](const v1::WaitProgress&) {
                  if (++changes <= 3) Sim(absl::StrCat("banner ", changes));
                }));
  EXPECT_GT(FromProto(result.waited()), 2200ms);
}

TEST_F(ServiceTest, AStateOfSeveralElementsIsAmbiguousAndAPasswordIsRefused) {
  EXPECT_THAT(
      Wait(absl::StrCat(
          "until { selector { role: 'input' } condition: CONDITION_ENABLED }",
          kSoon)),
      FailsWith(v1::REASON_AMBIGUOUS_LOCATOR, "`testid=email`"));
  EXPECT_THAT(Wait("until { selector { role: 'password' } condition: "
                   "CONDITION_VALUE text: '' }"),
              FailsWith(v1::REASON_UNSUPPORTED, "password"));
}

TEST_F(ServiceTest, AWaitPollsThroughPassingFailuresAndReportsThem) {
  for (const char* fault :
       {"killed 1", "never-idle 1", "null-root 1", "cut-off 1"}) {
    Sim(absl::StrCat("fault ", fault));
  }
  std::string errors;
  const v1::WaitResult result =
      Must(Wait("until { selector { text: 'Sign in' } }",
                [&](const v1::WaitProgress& progress) {
                  errors += progress.capture_error();
                }));
  EXPECT_EQ(result.poll_count(), 5);
  EXPECT_THAT(errors, HasSubstr("killed"));
}

TEST_F(ServiceTest, ALastingFailureEndsAWaitAtOnce) {
  Sim("fault missing");
  EXPECT_THAT(Wait("until { selector { text: 'a' } } timeout { seconds: 120 }"),
              FailsWith(v1::REASON_UIAUTOMATOR_FAILED, "not found"));
  EXPECT_EQ(Captures(), 0);
}

TEST_P(AndroidConformanceTest, AWaitOutlastsAReplugAndAnAdbRestart) {
  int stage = 0;
  const auto outcome = Wait(
      "until { selector { text: 'Welcome' } } timeout { seconds: 60 } "
      "progress_interval {}",
      [&](const v1::WaitProgress& progress) {
        if (progress.capture_error().empty() != (stage % 2 == 0)) return;
        if (stage == 0) phone_->Unplug();
        if (stage == 2) rig_.rack().private_server().Kill();
        if (stage == 3) rig_.rack().private_server().Start();
        if (stage == 1 || stage == 3) phone_->Plug();
        if (stage == 4) Sim("screen home");
        ++stage;
      });
  EXPECT_THAT(outcome, IsOk());
  EXPECT_GE(stage, 5);
}

TEST_F(ServiceTest, CancellingAWaitFreesItsPlace) {
  rig_.StopService();
  rig_.StartService({"--max_open_calls=1"});
  grpc::ClientContext context;
  Ui ui(rig_.channel());
  v1::WaitResult result;
  const grpc::Status status = WaitFor(
      ui, &context,
      Proto<v1::WaitForRequest>(
          "until { selector { text: 'a' } } timeout { seconds: 120 }"),
      &result, [&](const v1::WaitProgress&) {
        EXPECT_THAT(Dump(),
                    FailsWith(v1::REASON_OVERLOADED, "--max_open_calls"));
        context.TryCancel();
      });
  EXPECT_EQ(status.error_code(), grpc::StatusCode::CANCELLED);
  PollUntil([&] { return Dump().ok(); });
}

}  // namespace
}  // namespace uiwire::service::test
