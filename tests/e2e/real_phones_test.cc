#include <fstream>

#include "absl/strings/str_join.h"
#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

class RealPhonesTest : public ServiceTest {
 protected:
  void SetUp() override {}
  void BeginWith(sim::PhoneOptions options = {}) {
    options.runs_agent = true;
    Begin(options);
  }
  template <typename Read>
  auto Android(Read read) {
    return phone_->With([&](PhoneState& state) { return read(state.android); });
  }
  static constexpr char kOpenDemo[] =
      "open_app { package: 'com.example.demo' }";
};

TEST_F(RealPhonesTest, TheDefaultIsTheAgentAndNeverTheServerWithAnOpenPort) {
  Begin({.uia2_version = "10.6.6"});
  EXPECT_EQ(Must(Dump()).snapshot().driver(), v1::DRIVER_UIAUTOMATOR);
  EXPECT_THAT(Act("pinch { point { x: 500 y: 900 } scale: 2 }"),
              FailsWith(v1::REASON_UNSUPPORTED, "the agent and"));
  EXPECT_EQ(Cli({"doctor", "--deep"}).out.find("uiautomator2"),
            std::string::npos);
  phone_->With([](PhoneState& state) { state.options.runs_agent = true; });
  PollUntil(
      [&] { return Must(Dump()).snapshot().driver() == v1::DRIVER_AGENT; });
  EXPECT_EQ(phone_->With([](PhoneState& state) { return state.uia2.starts; }),
            0);
}

TEST_F(RealPhonesTest, AFirstScreenThatCannotBeReadDoesNotCostTheAgent) {
  BeginWith();
  Sim("fault null-root 2");
  EXPECT_EQ(Must(Dump()).snapshot().driver(), v1::DRIVER_AGENT);
}

TEST_F(RealPhonesTest, AWideTabletGetsTheShapeThatWasAskedFor) {
  BeginWith({.is_wide = true});
  for (const auto& [way, turns] :
       {std::pair("PORTRAIT", "3"), {"LANDSCAPE", "0"}}) {
    Must(Act(absl::StrCat("set_orientation { orientation: ORIENTATION_", way,
                          " }")));
    EXPECT_EQ(Android([](sim::Android& android) {
                return android.settings["user_rotation"];
              }),
              turns);
  }
}

TEST_F(RealPhonesTest, AnOrientationOutlastsAHomeScreenThatMovedTheLock) {
  BeginWith();
  Must(Act("set_orientation { orientation: ORIENTATION_LANDSCAPE }"));
  Android(
      [](sim::Android& android) { android.settings["user_rotation"] = "0"; });
  Must(Act(kOpenDemo));
  EXPECT_EQ(Android([](sim::Android& android) {
              return android.settings["user_rotation"];
            }),
            "1");
}

TEST_F(RealPhonesTest, ATvStartsWhatItsIconStarts) {
  BeginWith({.is_tv = true});
  Must(Act(kOpenDemo));
  EXPECT_EQ(Inputs().back(), "start com.example.demo/.TvMain");
}

TEST_F(RealPhonesTest, AnAppThatStartsInABrowserTabHasOpened) {
  BeginWith();
  Sim("fault starts-in-a-tab");
  EXPECT_THAT(Must(Act(kOpenDemo)).unverified(), ElementsAre("in_front"));
}

TEST_F(RealPhonesTest, OpeningAnAppOnASleepingPhoneDoesNotWaitOutTheAction) {
  BeginWith();
  Must(Act("set_display { awake: false }"));
  const Instant start = Now();
  EXPECT_THAT(Act(kOpenDemo),
              FailsWith(v1::REASON_UI_HIERARCHY_UNAVAILABLE, ""));
  EXPECT_LT(Now() - start, 60s);
}

TEST_F(RealPhonesTest, ALinksOwnWordsDecideNothingAndItMayNameItsApp) {
  BeginWith();
  EXPECT_THAT(Act("open_url { url: 'none://SecurityException' }"),
              FailsWith(v1::REASON_APP_NOT_FOUND, ""));
  EXPECT_THAT(Act("open_url { url: 'https://example.com' package: "
                  "'com.example.demo' }"),
              FailsWith(v1::REASON_APP_NOT_FOUND, ""));
  EXPECT_EQ(
      Cli({"open", "https://example.com", "--package", "com.android.chrome"})
          .out,
      "opened the https link\n");
}

TEST_F(RealPhonesTest, APermissionThatIsNewerThanAndroidIsNotRevoked) {
  BeginWith({.sdk = 30});
  EXPECT_THAT(Act("set_permissions { package: 'com.example.demo' revoke: "
                  "'notifications' }"),
              FailsWith(v1::REASON_UNSUPPORTED, "POST_NOTIFICATIONS"));
  Android([](sim::Android& android) {
    android.packages.Find("com.example.demo")
        ->apk.permissions.emplace_back("android.permission.READ_LOGS");
  });
  EXPECT_THAT(
      Must(Act("set_permissions { package: 'com.example.demo' grant: 'all' }"))
          .summary(),
      AllOf(HasSubstr("granted CAMERA"), Not(HasSubstr("POST_"))));
  EXPECT_THAT(Inputs(), Not(Contains(HasSubstr("READ_LOGS"))));
}

TEST_F(RealPhonesTest, ClearingAnAppResetsSpecialAccessThatSettingsGave) {
  BeginWith();
  Android([](sim::Android& android) {
    android.packages.Find("com.example.demo")
        ->ops["Uid mode: SYSTEM_ALERT_WINDOW"] = "allow";
  });
  const auto has_it = [&] {
    return absl::StrContains(Cli({"app", "com.example.demo"}).out,
                             "granted  android.permission.SYSTEM_ALERT");
  };
  EXPECT_TRUE(has_it());
  Must(Act("clear_app { package: 'com.example.demo' }"));
  EXPECT_FALSE(has_it());
}

TEST_F(RealPhonesTest, AnOldPhonesLinkerWarningsAreNoPartOfAnAnswer) {
  BeginWith({.sdk = 26});
  Sim("fault linker-noise-everywhere");
  EXPECT_THAT(Act("set_animations { on: false }"), IsOk());
  EXPECT_THAT(Act("set_dark_mode { on: true }"),
              FailsWith(v1::REASON_UNSUPPORTED, "API level 29"));
}

TEST_F(RealPhonesTest, ACloneIsAnotherPhone) {
  BeginWith({.serial_number = "R58M12ABCDE"});
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_ONLINE);
  sim::Phone& clone =
      rig_.AddPhone({.serial_number = "R58M12ABCDE", .boot = "other"});
  const std::string lease =
      "lease_id: '" +
      Must(Acquire("filter { serials: '" + phone_->serial() + "' }"))
          .leases(0)
          .lease_id() +
      "'";
  EXPECT_THAT(Act("press { key: 'home' }", "serial: '" + clone.serial() + "'"),
              IsOk());
  phone_->Unplug();
  PollUntil([&] {
    return Must(rig_.Call(&Devices::ListDevices, v1::ListDevicesRequest()))
               .devices_size() == 1;
  });
  EXPECT_THAT(Act("press { key: 'back' }", lease),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, ""));
  Restart(SIGKILL);
  EXPECT_THAT(Act("press { key: 'back' }", lease),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, ""));
  EXPECT_THAT(clone.With([](PhoneState& state) { return state.inputs; }),
              SizeIs(1));
}

TEST_F(RealPhonesTest, UnderOneNameARebootKeepsTheLeaseAndACloneDoesNot) {
  BeginWith();
  const auto replug_as = [&](char boot, const char* android_id) {
    phone_->Unplug();
    rig_.AwaitState(*phone_, v1::DEVICE_STATE_UNSPECIFIED);
    std::ofstream(phone_->home().root / "boot_id")
        << std::string(36, boot) << "\n";
    Android([&](sim::Android& android) {
      android.settings["android_id"] = android_id;
    });
    phone_->Plug();
    rig_.AwaitState(*phone_, v1::DEVICE_STATE_ONLINE);
  };
  replug_as('1', "aaaaaaaa");
  const std::string lease =
      "lease_id: '" + Must(Acquire("")).leases(0).lease_id() + "'";
  replug_as('2', "aaaaaaaa");
  EXPECT_THAT(Act("press { key: 'back' }", lease), IsOk());
  replug_as('3', "bbbbbbbb");
  EXPECT_THAT(Act("press { key: 'back' }", lease),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, "another phone"));
  replug_as('2', "aaaaaaaa");
  EXPECT_THAT(Act("press { key: 'back' }", lease), IsOk());
}

TEST_P(AndroidConformanceTest, AListIsScrolledPastAMapThatKeepsItsSwipes) {
  const auto scrolled = std::make_shared<int>(0);
  ShowViews([scrolled] {
    const auto at = [&](int top, int bottom) {
      return Rect{40, top - *scrolled, 1040, bottom - *scrolled};
    };
    return std::vector<sim::View>{
        {.type = "android.widget.ScrollView",
         .bounds = {0, 200, 1080, 2400},
         .on_scroll =
             [scrolled](int by) {
               *scrolled = std::clamp(*scrolled + by, 0, 2600);
             },
         .children = {sim::Label("", "Intro", at(200, 1400)),
                      {.type = "android.view.TextureView",
                       .bounds = at(1400, 2200),
                       .description = "Map",
                       .on_gesture = [](const std::string&, Point) {}},
                      sim::Label("", "More", at(2200, 3400)),
                      sim::Label("", "Yet more", at(3400, 4600)),
                      sim::Label("", "Book", at(4600, 4700))}}};
  });
  EXPECT_THAT(
      Act("scroll_to { target { text: 'Book' } direction: DIRECTION_DOWN }"),
      IsOk());
}

TEST_P(AndroidConformanceTest, AWheelOwnsUpToMovingAnother) {
  const auto months = std::make_shared<int>(2019 * 12 + 9);
  const auto names = std::make_shared<std::vector<std::string>>(
      std::vector<std::string>{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul",
                               "Aug", "Sep", "Oct", "Nov", "Dec"});
  ShowViews([=] {
    const auto wheel = [&](const char* id, int left, int step,
                           const std::function<std::string(int)>& name) {
      sim::View entry = sim::Label("numberpicker_input", name(*months),
                                   {left, 1100, left + 200, 1240});
      entry.type = "android.widget.EditText";
      return sim::View{.type = "android.widget.NumberPicker",
                       .id = id,
                       .bounds = {left, 900, left + 200, 1440},
                       .children = {sim::Button("", name(*months - step),
                                                {left, 900, left + 200, 1100},
                                                [=] { *months -= step; }),
                                    entry,
                                    sim::Button("", name(*months + step),
                                                {left, 1240, left + 200, 1440},
                                                [=] { *months += step; })}};
    };
    return std::vector{
        wheel("month", 240, 1, [&](int n) { return (*names)[n % 12]; }),
        wheel("year", 640, 12, [](int n) { return absl::StrCat(n / 12); })};
  });
  const auto set = [&](const char* value) {
    return Must(
        Act("set_value { " + On("testid=month") + "value: '" + value + "' }"));
  };
  EXPECT_THAT(set("Aug").unverified(), IsEmpty());
  // In words whose order is not known, it goes forwards, past the year's end.
  phone_->With([&](PhoneState&) { (*names)[0] = "Leden"; });
  const v1::ActResponse reply = set("Leden");
  EXPECT_THAT(reply.unverified(), ElementsAre("other_wheels"));
  EXPECT_THAT(reply.summary(), HasSubstr("from \"2019\" to \"2020\""));
}

TEST_P(AndroidConformanceTest, KeysThatNoFieldTookAreNotConfirmed) {
  EXPECT_THAT(Act("type { text: 'ada' }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "no field had focus"));
  Sim("screen home");
  EXPECT_THAT(Must(Act("type { text: 'ada' }")).unverified(),
              ElementsAre("text"));
}

}  // namespace

}  // namespace uiwire::service::test
