// What only the uiautomator2 driver does, and the life of its server.

#include <fstream>

#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

constexpr char kTickRemember[] = "tap { target { text: 'Remember me' } }";
constexpr char kFast[] = "driver: DRIVER_UIAUTOMATOR2";

class Uia2Test : public ServiceTest {
 protected:
  void SetUp() override {
    Begin({.sdk = 35, .idle_limit = 10ms, .uia2_version = "10.6.6"},
          {"--driver=uiautomator2"});
  }
  sim::Uia2State Server() {
    return phone_->With([](PhoneState& state) { return state.uia2; });
  }
};

TEST_F(Uia2Test, OpensNothingAfterWarmUp) {
  const v1::Snapshot snapshot = Must(Dump()).snapshot();
  EXPECT_EQ(snapshot.driver(), v1::DRIVER_UIAUTOMATOR2);
  EXPECT_EQ(snapshot.driver_note(), "");
  const int warm = Streams();
  Must(Act(kTickRemember));
  Must(Dump());
  EXPECT_EQ(Streams(), warm);
  EXPECT_EQ(Server().installs, 0);
}

TEST_F(Uia2Test, BothDialectsGiveTheSameElements) {
  for (const char* screen :
       {"login", "settings", "playground", "permission", "deep"}) {
    Sim(absl::StrCat("screen ", screen));
    const v1::DumpResponse slow =
        Must(Dump("include_nodes: true driver: DRIVER_UIAUTOMATOR"));
    const v1::DumpResponse fast = Must(Dump("include_nodes: true"));
    ASSERT_NE(slow.snapshot().driver(), fast.snapshot().driver());
    ASSERT_EQ(slow.nodes_size(), fast.nodes_size()) << screen;
    for (int i = 0; i < slow.nodes_size(); ++i) {
      EXPECT_EQ(slow.nodes(i).SerializeAsString(),
                fast.nodes(i).SerializeAsString())
          << screen;
    }
  }
}

TEST_F(Uia2Test, AnotherDriverIsRefusedWhileACallIsOpen) {
  Must(Wait("until { selector { text: 'Welcome' } }",
            [&](const v1::WaitProgress& progress) {
              if (progress.poll_count() > 1) return;
              EXPECT_THAT(
                  Dump("driver: DRIVER_UIAUTOMATOR"),
                  FailsWith(v1::REASON_DRIVER_CONFLICT, "UIAUTOMATOR2"));
              EXPECT_THAT(Dump(kFast), IsOk());
              Sim("screen home");
            }));
}

TEST_F(Uia2Test, ReadsAMovingScreenSeesToastsPinchesAndTypesAnything) {
  Sim("screen stopwatch");
  EXPECT_THAT(Wait("until { condition: CONDITION_IDLE negate: true }"), IsOk());
  Sim("screen playground");
  Must(Act("tap { target { text: 'Save' } }"));
  EXPECT_THAT(
      Wait("until { selector { text: 'Saved' } condition: CONDITION_VISIBLE }"),
      IsOk());
  for (const auto& [scale, status] :
       {std::pair("2", "pinch open on Pad"), {"0.5", "pinch close on Pad"}}) {
    Must(Act(
        absl::StrCat("pinch { target { text: 'Pad' } scale: ", scale, " }")));
    EXPECT_EQ(Only("testid=status").text(), status);
  }
  Must(Act("fill { target { resource_id: 'notes' } text: 'Zoë 日本' }"));
  Must(Act("type { target { resource_id: 'notes' } text: '\\n😃' }"));
  EXPECT_EQ(Only("testid=notes").text(), "Zoë 日本\n😃");
  EXPECT_THAT(Act("fill { target { resource_id: 'notes' } text: 'é\\\\n' }"),
              FailsWith(v1::REASON_UNSUPPORTED, "backslash"));
}

TEST_F(Uia2Test, RecoversFromACrashAReplacedSessionAndTheToastTrap) {
  Must(Dump());
  Sim("screen deep");
  for (const char* fault : {"server-crash 1", "session-replaced 1",
                            "toast-trap 4", "null-root 2"}) {
    Sim(absl::StrCat("fault ", fault));
    EXPECT_EQ(Only("testid=bottom").text(), "Rock bottom")
        << fault;  // So the settings are back.
  }
  EXPECT_EQ(Server().starts, 2);
  Sim("fault session-replaced 1");
  Must(Act("press { key: 'home' }"));
  EXPECT_THAT(Inputs(), ElementsAre("keyevent 3"));
}

TEST_F(Uia2Test, BadRepliesAreClearErrors) {
  const std::tuple<const char*, v1::Reason, const char*> cases[] = {
      {"not-json", v1::REASON_BACKEND_ERROR, "is not JSON"},
      {"oversized", v1::REASON_TOO_LARGE, "24 MiB"},
      {"null-root", v1::REASON_UI_HIERARCHY_UNAVAILABLE,
       "root AccessibilityNodeInfo"}};
  for (const auto& [fault, reason, words] : cases) {
    Sim(absl::StrCat("fault ", fault));
    EXPECT_THAT(Dump(), FailsWith(reason, words));
    Sim("clear");
    EXPECT_THAT(Dump(), IsOk());
  }
  Sim("fault cut-off");
  EXPECT_TRUE(Must(Dump()).malformed());
}

TEST_F(Uia2Test, ATreeThatReachesTheDepthLimitIsNotTakenAsWhole) {
  const auto show_levels = [&](int levels) {
    std::string xml = "<hierarchy>";
    for (int i = 0; i < levels; ++i) xml += "<node>";
    for (int i = 0; i < levels; ++i) xml += "</node>";
    phone_->With([&](PhoneState& state) {
      state.android.documents = {xml + "</hierarchy>"};
    });
  };
  show_levels(499);
  EXPECT_EQ(Must(Dump()).node_count(), 499);
  show_levels(500);
  EXPECT_THAT(Dump(), FailsWith(v1::REASON_TOO_LARGE, "500 levels"));
}

TEST_F(Uia2Test, InputWhoseReplyIsLostIsNotSentAgain) {
  size_t sent = 0;
  for (const char* fault : {"server-crash-after-input", "not-json"}) {
    Must(Dump());
    Sim(absl::StrCat("fault ", fault, " 1"));
    EXPECT_THAT(Act("press { key: 'tab' }"),
                FailsWith(v1::REASON_OUTCOME_UNKNOWN, "was sent"));
    Must(Dump());
    EXPECT_THAT(Inputs(), SizeIs(++sent));
  }
}

TEST_F(Uia2Test, TheServerStopsAtShutdownAndWhenIdle) {
  Must(Dump());
  EXPECT_EQ(rig_.StopService(), 0);
  EXPECT_FALSE(Server().running);
  rig_.StartService(
      {"--uiautomator2_idle_stop=200ms", "--driver=uiautomator2"});
  Must(Dump());
  AwaitPhone([](PhoneState& state) { return !state.uia2.running; });
  EXPECT_EQ(Must(Dump()).snapshot().driver(), v1::DRIVER_UIAUTOMATOR2);
}

TEST_F(Uia2Test, AServerThatOutlivedItsLinkIsStoppedBeforeADump) {
  Must(Dump());
  phone_->Unplug();
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_UNSPECIFIED);
  phone_->Plug();
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_ONLINE);
  EXPECT_THAT(Dump("driver: DRIVER_UIAUTOMATOR"), IsOk());
}

TEST_F(Uia2Test, AServerThatDoesNotStartSaysWhy) {
  for (const auto& [fault, why] :
       {std::pair("server-no-start", "Process crashed"),
        {"settings-ignored", "ignored the setting"}}) {
    Sim("clear");
    Sim(absl::StrCat("fault ", fault));
    rig_.StopService();
    rig_.StartService();
    EXPECT_THAT(Dump(kFast), FailsWith(v1::REASON_UIAUTOMATOR_FAILED, why));
    EXPECT_EQ(Must(Dump()).snapshot().driver(), v1::DRIVER_UIAUTOMATOR);
  }
}

// These need the real APKs, which `./dev setup` fetches.
class InstallTest : public Uia2Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(apks_ / kServerApk))
      GTEST_SKIP() << "run ./dev setup";
  }
  void BeginWith(const sim::PhoneOptions& options) {
    Begin(options, {"--uiautomator2_apks=" + apks_.string()});
  }

  static constexpr char kServerApk[] = "appium-uiautomator2-server-v10.6.6.apk";
  std::filesystem::path apks_ = UIWIRE_SOURCE_DIR "/build/share/uiwire/apks";
};

TEST_F(InstallTest, InstallsOnceOverWhateverIsThere) {
  BeginWith({});
  for (const char* version : {"", "9.0.0", "11.0.0"}) {
    phone_->With([&](PhoneState& state) {
      state.StopUia2();
      state.uia2.version = version;
    });
    EXPECT_THAT(Dump(absl::StrCat(kFast, " timeout { seconds: 120 }")), IsOk())
        << version;
    EXPECT_EQ(Server().version, "10.6.6");
  }
  const int installs = Server().installs;
  Sim("fault server-crash 1");
  Must(Dump(kFast));
  EXPECT_EQ(Server().installs, installs);
}

TEST_F(InstallTest, ARefusalNamesThePhonesReason) {
  BeginWith({});
  Sim("fault install-refused");
  EXPECT_THAT(Dump(kFast), FailsWith(v1::REASON_UIAUTOMATOR_FAILED,
                                     "INSTALL_FAILED_USER_RESTRICTED"));
}

TEST_F(InstallTest, ATamperedApkIsNeverSent) {
  const std::filesystem::path copy = rig_.rack().folder() / "apks";
  std::filesystem::copy(apks_, copy);
  std::fstream(copy / kServerApk, std::ios::in | std::ios::out).seekp(5000)
      << "tampered";
  apks_ = copy;
  BeginWith({});
  EXPECT_THAT(Dump(kFast), FailsWith(v1::REASON_UIAUTOMATOR_FAILED, "SHA-256"));
  EXPECT_EQ(Server().installs, 0);
}

TEST_F(InstallTest, AnOldPhoneIsNotOfferedIt) {
  BeginWith({.sdk = 25});
  EXPECT_THAT(Dump(kFast), FailsWith(v1::REASON_UNSUPPORTED, "Android 8"));
  EXPECT_THAT(Must(Dump()).snapshot().driver_note(), HasSubstr("API 25"));
}

}  // namespace
}  // namespace uiwire::service::test
