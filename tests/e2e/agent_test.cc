// The agent's driver, on the simulator's copy of its protocol.

#include "tests/e2e/fixture.h"
#include "tests/sim/demo_app.h"

namespace uiwire::service::test {
namespace {

class AgentTest : public ServiceTest {
 protected:
  void SetUp() override {
    Begin({.runs_agent = true}, {"--driver=agent"});
    Must(Dump());
  }

  sim::AgentState Agent() {
    return phone_->With([](PhoneState& state) { return state.agent; });
  }

  // A wait that can end only by a notice. `change` runs after its first
  // capture.
  auto WaitForNotice(const std::string& until,
                     const std::function<void()>& change) {
    return Wait("until { " + until +
                    " } poll_interval { seconds: 30 } timeout { seconds: 25 }",
                [&](const v1::WaitProgress& progress) {
                  if (progress.poll_count() == 1) change();
                });
  }

  // Shows `views(n)`, where n counts how often the agent has read one node.
  void ShowByNodeReads(
      const std::function<std::vector<sim::View>(int)>& views) {
    ShowViews([views, reads = phone_->With([](PhoneState& state) {
      return &state.agent.node_reads;
    })] { return views(*reads); });
  }

  static constexpr char kWelcome[] = "selector { text: 'Welcome' }";
};

constexpr char kLoginSteps[] =
    "steps { act { action { fill { target { locator: 'testid=email' } text: "
    "'ada@example.com' } } } }"
    "steps { act { action { fill { target { locator: 'role=password' } text: "
    "'correct horse' } } } }"
    "steps { act { action { tap { target { locator: 'text=Sign in' } } } } }";

TEST_F(AgentTest, ATapOrAFillCostsOneCapture) {
  const int before = Captures();
  const v1::BatchResponse login = Must(Batch(kLoginSteps));
  EXPECT_EQ(Captures() - before, 3);
  EXPECT_THAT(login.results(0).act().unverified(), IsEmpty());
}

TEST_F(AgentTest, OnUiAutomator2TwoFillsAndATapCostAtMostSevenCaptures) {
  phone_->With([](PhoneState& state) {
    state.uia2.version = "10.6.6";
    state.uia2.has_runner = true;
  });
  const int before = Captures();
  Must(Batch(absl::StrCat(kLoginSteps, "driver: DRIVER_UIAUTOMATOR2")));
  EXPECT_LE(Captures() - before, 7);
  EXPECT_EQ(Agent().socket, "");
}

TEST_F(AgentTest, AFillWhoseTapOrTextIsIgnoredIsStillCaught) {
  Sim("fault input-ignored 1");
  EXPECT_THAT(Act("fill { " + On("testid=email") + Text("ada") + "}"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "did not take focus"));
  Must(Act("tap { " + On("testid=email") + "}"));
  Sim("fault input-ignored 1");
  EXPECT_THAT(Act("fill { " + On("testid=email") + Text("ada") + "}"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "holds other text"));
}

TEST_F(AgentTest, ABatchThatLooksAheadStillReadsItsTextBackFirst) {
  Must(Act("tap { " + On("testid=email") + "}"));
  Sim("fault input-ignored 1");
  EXPECT_THAT(Batch(kLoginSteps),
              FailsWith(v1::REASON_NOT_CONFIRMED, "holds other text"));
  EXPECT_TRUE(Only("testid=email").focused());
}

TEST_F(AgentTest, HidingTheKeyboardStartsFromTheCaptureOfTheStepBefore) {
  Must(Act("tap { " + On("testid=email") + "}"));
  const int before = Captures();
  EXPECT_EQ(Must(Batch("steps { dump {} } steps { act { action { hide_keyboard "
                       "{} } } }"))
                .results(1)
                .summary(),
            "hid the keyboard");
  EXPECT_EQ(Captures() - before, 2);
}

TEST_F(AgentTest, ANoticeEndsAWaitEvenIfItIsLateOrComesDuringACapture) {
  EXPECT_THAT(WaitForNotice(kWelcome, [&] { Sim("screen home"); }), IsOk());
  Sim("fault notices-late");
  EXPECT_THAT(WaitForNotice("selector { text: 'Sign in' }",
                            [&] { Sim("screen login"); }),
              IsOk());

  Sim("clear");
  Sim("fault hang-after-read");
  const int captures = Captures();
  const int notices = Agent().notices;
  auto wait = std::async(std::launch::async,
                         [&] { return WaitForNotice(kWelcome, [] {}); });
  AwaitPhone(
      [&](PhoneState& state) { return state.captures_started > captures; });
  Sim("screen home");
  AwaitPhone([&](PhoneState& state) { return state.agent.notices > notices; });
  Sim("clear");
  EXPECT_THAT(wait.get(), IsOk());
}

TEST_F(AgentTest, AChangeWithNoNoticeIsFoundByPollingAsOnAnyDriver) {
  Sim("fault notices-lost");
  const v1::WaitResult result =
      Must(Wait(absl::StrCat("until { ", kWelcome,
                             " } timeout { seconds: 10 } progress_interval {}"),
                [&](const v1::WaitProgress& progress) {
                  // One poll a second would never get this far.
                  if (progress.poll_count() >= 12) Sim("screen home");
                }));
  EXPECT_GT(result.poll_count(), 12);
  EXPECT_EQ(Agent().notices, 0);
}

TEST_F(AgentTest, AFloodOfNoticesIsNoCaptureAndProvesNothing) {
  Sim("fault notices-flood");
  const int before = Captures();
  AwaitPhone([](PhoneState& state) { return state.agent.notices > 10; });
  EXPECT_EQ(Captures(), before);
  EXPECT_THAT(Wait("until { condition: CONDITION_IDLE }"), IsOk());
  Sim("fault null-root");
  EXPECT_THAT(
      Wait(absl::StrCat(
          "until { selector { text: 'Sign in' } condition: CONDITION_ABSENT }",
          kSoon)),
      FailsWith(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "could not be read"));
}

TEST_F(AgentTest, ATargetThatMovesAfterTheCaptureIsTappedWhereItNowIs) {
  ShowByNodeReads([](int reads) {
    const int top = reads == 0 ? 200 : 600;
    return std::vector{
        sim::Button("pay", "Pay", {0, top, 400, top + 100}, [] {})};
  });
  Must(Act("tap { " + On("text=Pay") + "}"));
  EXPECT_THAT(Inputs(), ElementsAre("tap 200 650"));
  EXPECT_EQ(Agent().refusals, 1);
}

TEST_F(AgentTest, ARowThatIsRecycledAfterTheCaptureIsNotTappedAndFreesItsKey) {
  ShowByNodeReads([](int reads) {
    return std::vector{sim::Button("row", reads == 0 ? "Pears" : "Plums",
                                   {0, 200, 400, 300}, [] {})};
  });
  const auto outcome = Act("tap { " + On("text=Pears") + "}",
                           absl::StrCat("idempotency_key: 'k'", kSoon));
  EXPECT_THAT(outcome,
              FailsWith(v1::REASON_ELEMENT_NOT_FOUND, "nothing was touched"));
  EXPECT_FALSE(DetailOf(outcome).details().contains("input_sent"));
  EXPECT_THAT(Inputs(), IsEmpty());
  EXPECT_THAT(Act("tap { " + On("text=Plums") + "}", "idempotency_key: 'k'"),
              IsOk());
}

TEST_F(AgentTest, AButtonWhoseWordsNeverRestCanStillBeTapped) {
  ShowByNodeReads([](int reads) {
    return std::vector{
        sim::Button("lap", absl::StrCat(reads), {0, 200, 400, 300}, [] {})};
  });
  Must(Act("tap { " + On("testid=lap") + "}"));
  EXPECT_THAT(Inputs(), ElementsAre("tap 200 250"));
}

TEST_F(AgentTest, ItReadsEveryWindowAndCopesWithoutTheirList) {
  Must(Act("tap { " + On("testid=email") + "}"));
  EXPECT_EQ(Only("window=keyboard >> text=g").package(),
            "com.android.inputmethod.latin");
  EXPECT_EQ(Must(Find("selector { text: '9:30' }")).match_count(), 0);
  Sim("fault no-window-list");
  EXPECT_THAT(
      Wait(absl::StrCat("until { selector { text: 'g' window: "
                        "WINDOW_KIND_KEYBOARD } condition: CONDITION_ABSENT }",
                        kSoon)),
      FailsWith(v1::REASON_TIMEOUT, "does not read the keyboard"));
  EXPECT_EQ(Must(Act("hide_keyboard {}")).summary(), "hid the keyboard");
}

TEST_F(AgentTest, ItIsStartedAgainAfterACrashAndNoInputIsRepeated) {
  Sim("fault agent-crash 1");
  EXPECT_THAT(Dump(), IsOk());
  Sim("fault agent-bad-frame 1");
  EXPECT_THAT(Dump(), FailsWith(v1::REASON_BACKEND_ERROR, "makes no sense"));
  Sim("fault linker-noise");
  Sim("fault agent-crash-after-input 1");
  EXPECT_THAT(Act("tap { " + On("testid=remember") + "}"),
              FailsWith(v1::REASON_OUTCOME_UNKNOWN, ""));
  EXPECT_TRUE(Only("testid=remember").checked());
  EXPECT_THAT(Inputs(), SizeIs(1));
  EXPECT_EQ(Agent().starts, 4);
}

TEST_F(AgentTest, ItLeavesNoFileAndEndsWithTheService) {
  EXPECT_TRUE(
      std::filesystem::is_empty(phone_->home().root / "data/local/tmp"));
  rig_.StopService(SIGKILL);
  AwaitPhone([](PhoneState& state) { return !state.automation_held; });
}

TEST_F(AgentTest, AutoFallsBackOnlyIfAnotherDriverReadsWhatItCannot) {
  Restart(SIGTERM);
  Sim("fault null-root");
  EXPECT_THAT(Dump(), FailsWith(v1::REASON_UI_HIERARCHY_UNAVAILABLE, ""));
  Sim("clear");
  EXPECT_EQ(Must(Dump()).snapshot().driver(), v1::DRIVER_AGENT);

  Restart(SIGTERM);
  Sim("fault null-root 3");
  const v1::Snapshot last = Must(Dump()).snapshot();
  EXPECT_EQ(last.driver(), v1::DRIVER_UIAUTOMATOR);
  EXPECT_THAT(last.driver_note(), HasSubstr("the agent failed"));

  phone_->With([](PhoneState& state) { state.automation_held = true; });
  EXPECT_THAT(Dump("driver: DRIVER_AGENT"),
              FailsWith(v1::REASON_UIAUTOMATOR_FAILED,
                        "another tool holds UiAutomation"));
}

TEST_F(AgentTest, TheDeepDoctorTriesEachDriverAndChangesNothing) {
  Sim("fault missing");
  const Output report = RunProgram({sim::SiblingProgram("uiwire"), "--address",
                                    rig_.address(), "doctor", "--deep"});
  EXPECT_EQ(report.exit_code, 4);
  EXPECT_THAT(report.out,
              AllOf(HasSubstr("ok    " + phone_->serial() +
                              " agent: mapped 4 controls"),
                    HasSubstr("FAIL  " + phone_->serial() + " uiautomator:"),
                    Not(HasSubstr("Sign in"))));
  EXPECT_THAT(Inputs(), testing::Each(HasSubstr("keyevent 224")));
}

}  // namespace
}  // namespace uiwire::service::test
