// Ways in which Android differs from what one would expect.

#include "tests/e2e/fixture.h"
#include "uiwire/v1/command.grpc.pb.h"

namespace uiwire::service::test {
namespace {

TEST_P(AndroidConformanceTest, AnAppIsResumedAsItsIconWould) {
  Sim("screen settings");
  for (const char* fault : {"clear", "fault two-launchers"}) {
    Sim(fault);
    Must(Act("press { key: 'home' }"));
    Must(Act("open_app { package: 'com.example.demo' }"));
    EXPECT_EQ(Inputs().back(), "start com.example.demo/.Main$Activity");
    EXPECT_EQ(Only("testid=title").text(), "Settings");
  }
}

TEST_P(AndroidConformanceTest, TheShadeIsNotTheLockScreen) {
  Must(Act("press { key: 'notifications' }"));
  EXPECT_THAT(
      Wait(absl::StrCat(
          "until { selector { text: 'Sign in' } condition: CONDITION_ABSENT }",
          kSoon)),
      FailsWith(v1::REASON_TIMEOUT, "no app's window is active"));
  EXPECT_THAT(Wait("until { selector { text: 'New mail' window: "
                   "WINDOW_KIND_SYSTEM } condition: CONDITION_ABSENT }"),
              IsOk());
}

TEST_P(AndroidConformanceTest, ASecondDisplayAFoldAndASecondSimAreToldApart) {
  for (const char* fault : {"second-display", "folded", "dual-sim"})
    Sim(std::string("fault ") + fault);
  const auto state =
      Must(rig_.Call(&Devices::ReadState, v1::ReadStateRequest()));
  EXPECT_EQ(state.display().width(), 1080);
  EXPECT_EQ(state.display().rotation(), 0);
  EXPECT_TRUE(state.network().has_mobile_data_enabled() &&
              !state.network().mobile_data_enabled());
  EXPECT_THAT(Act("tap { point { x: 1000 y: 2000 } }"), IsOk());
  EXPECT_EQ(Must(Screenshot("")).width(), 1080);
}

TEST_P(AndroidConformanceTest, ASwipeInSplitScreenStartsInTheApp) {
  phone_->With([](PhoneState& state) {
    state.android.custom_screen = [] {
      return sim::Window{sim::DemoApp::kPackage,
                         {.bounds = {0, 1220, 1080, 2400}}};
    };
  });
  EXPECT_GT(Must(Act("swipe { direction: DIRECTION_DOWN }")).point().y(), 1220);
}

TEST_P(AndroidConformanceTest, AButtonBelowTheUsableHeightIsTappedWhereAsked) {
  ShowViews([] {
    return std::vector{sim::Button("ok", "OK", {760, 2290, 980, 2390}, [] {})};
  });
  Must(Act("tap { " + On("text=OK") + "offset { x: 200 y: 10 } }"));
  EXPECT_THAT(Inputs(), ElementsAre("tap 960 2300"));
  EXPECT_THAT(
      Act("tap { " + On("text=OK") + "offset { x: 300 y: 10 } }", kSoon),
      FailsWith(v1::REASON_NOT_ACTIONABLE, "offset"));
}

TEST_P(AndroidConformanceTest, ATapUnderASnackbarIsNotVerified) {
  ShowViews([] {
    return std::vector<sim::View>{
        sim::Button("go", "Go", {100, 900, 980, 1040}, [] {}),
        {.bounds = {20, 880, 1060, 1060},
         .opaque = true,
         .children = {sim::Label("", "Archived", {60, 900, 600, 1040})}}};
  });
  EXPECT_THAT(Must(Act("tap { " + On("text=Go") + "}")).unverified(),
              ElementsAre("covered"));
}

TEST_P(AndroidConformanceTest, NoWaitPassesForAWindowThatIsNotRead) {
  // The agent reads every window that Android lists.
  Sim("fault no-window-list");
  EXPECT_THAT(
      Wait(std::string("until { selector { window: WINDOW_KIND_KEYBOARD } "
                       "condition: CONDITION_ABSENT }") +
           kSoon),
      FailsWith(v1::REASON_TIMEOUT, "does not read the keyboard"));
}

class AndroidServerTest : public ServiceTest {
  void SetUp() override {
    Begin({.sdk = 35, .uia2_version = "10.6.6"},
          {"--allow_shell", "--driver=uiautomator2"});
  }
};

TEST_F(AndroidServerTest, WindowsAreListedOnceForATapAndNeverForAFind) {
  Only("text=Sign in");
  Must(Act("tap { " + On("text=Remember me") + "}"));
  EXPECT_EQ(phone_->With([](PhoneState& state) { return state.window_lists; }),
            1);
}

TEST_F(AndroidServerTest, TheDriverStandsDownWhileAnInstrumentationRuns) {
  Must(Dump());
  Sim("fault test-hang");
  auto test = std::async([&] {
    return rig_.Call(
        &v1::CommandService::Stub::Exec,
        Proto<v1::ExecRequest>(
            "command: 'am instrument -w com.example.demo.test/Runner'"));
  });
  AwaitPhone([](PhoneState& state) { return !state.inputs.empty(); });
  EXPECT_THAT(Dump(),
              FailsWith(v1::REASON_DRIVER_CONFLICT, "a test is running"));
  Sim("clear");
  EXPECT_THAT(Must(test.get()).result().output(), HasSubstr("OK (1 test)"));
  EXPECT_EQ(Must(Dump()).snapshot().driver(), v1::DRIVER_UIAUTOMATOR2);
}

}  // namespace
}  // namespace uiwire::service::test
