#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

class SettingTest : public ServiceTest {
 protected:
  void SetUp() override { Begin({.runs_agent = true}, {"--driver=agent"}); }

  static std::string SettingsOf(PhoneState& state) {
    std::map<std::string, std::string> settings = state.android.settings;
    settings.try_emplace("user_rotation",
                         "0");  // Which is what its absence means.
    return absl::StrJoin(settings, " ", absl::PairFormatter("=")) +
           absl::StrCat(
               " night=", state.android.night_mode, " locales=",
               state.android.packages.Find("com.example.demo")->locales,
               " clipboard=", state.android.clipboard);
  }
  std::string Settings() { return phone_->With(SettingsOf); }

  std::string ChangeAllUnderALease() {
    std::string lease =
        Must(Acquire("ttl { seconds: 600 }")).leases(0).lease_id();
    for (const char* action :
         {"set_animations { on: true }", "set_animations { on: false }",
          "set_dark_mode { on: true }", "set_airplane_mode { on: true }",
          "set_app_locale { package: 'com.example.demo' locale: 'fr_FR' }",
          "set_clipboard { text: 'secret' }",
          "set_orientation { orientation: ORIENTATION_LANDSCAPE }"})
      Must(Act(action, "lease_id: '" + lease + "'"));
    EXPECT_EQ(
        Settings(),
        "accelerometer_rotation=0 airplane_mode_on=1 animator_duration_scale=0 "
        "transition_animation_scale=0 user_rotation=1 wifi_on=1 "
        "window_animation_scale=0 night=yes locales=fr-FR clipboard=secret");
    return lease;
  }
};

TEST_F(SettingTest, TheNextCallFindsThemPutBack) {
  const std::string before = Settings();
  Release(ChangeAllUnderALease());
  Must(Dump());
  EXPECT_EQ(Settings(), before);
}

TEST_F(SettingTest, TheyArePutBackAcrossACrashAndAnUnplugging) {
  const std::string before = Settings();
  const std::string lease = ChangeAllUnderALease();
  EXPECT_THAT(sim::ReadWholeFile(rig_.state_dir() / "uiwire.db-wal"),
              Not(HasSubstr("secret")));
  Restart(SIGKILL, {"--driver=agent"});
  Must(Dump());
  EXPECT_NE(Settings(), before);
  phone_->Unplug();
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_UNSPECIFIED);
  Release(lease);
  Restart(SIGKILL, {"--driver=agent"});
  phone_->Plug();
  AwaitPhone([&](PhoneState& state) { return SettingsOf(state) == before; });
}

TEST_F(SettingTest, WhatDidNotTakeIsNoSuccess) {
  EXPECT_THAT(
      Must(Act("set_orientation { orientation: ORIENTATION_LANDSCAPE }"))
          .unverified(),
      ElementsAre("rotation"));
  EXPECT_THAT(Must(Act("set_orientation { orientation: ORIENTATION_PORTRAIT }"))
                  .unverified(),
              IsEmpty());
  EXPECT_THAT(Act("set_app_locale { package: 'a.b' }"),
              FailsWith(v1::REASON_APP_NOT_FOUND, "a.b"));
  EXPECT_THAT(Act("set_app_locale { package: 'a.b' locale: 'fr; id' }"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "language tag"));
  Sim("fault settings-denied");
  EXPECT_THAT(Act("set_animations { on: false }"),
              FailsWith(v1::REASON_PERMISSION_DENIED, "WRITE_SECURE_SETTINGS"));
  Sim("fault setting-ignored");
  EXPECT_THAT(Act("set_dark_mode { on: true }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "is \"no\""));
}

TEST_F(SettingTest, AirplaneModeIsRefusedOverWifi) {
  Sim("fault adb-over-wifi");
  EXPECT_THAT(Act("set_airplane_mode { on: true }"),
              FailsWith(v1::REASON_UNSUPPORTED, "Wi-Fi"));
  EXPECT_THAT(Inputs(), IsEmpty());
}

class OtherSettingTest : public ServiceTest {
  void SetUp() override {}
};

TEST_F(OtherSettingTest, AnOlderAndroidDoesWhatItCan) {
  Begin({.sdk = 28, .uia2_version = "10.6.6"}, {"--driver=uiautomator2"});
  EXPECT_THAT(Act("set_dark_mode { on: true }"),
              FailsWith(v1::REASON_UNSUPPORTED, "API level 29"));
  Must(Act("set_orientation { orientation: ORIENTATION_PORTRAIT }"));
  Must(Act("set_clipboard { text: 'Zoë' }"));
  EXPECT_EQ(phone_->With([](PhoneState& state) {
    return state.android.settings["accelerometer_rotation"] +
           state.android.clipboard;
  }),
            "0Zoë");
}

TEST_F(OtherSettingTest, AnIphoneDoesWhatWebDriverAgentCan) {
  BeginOnIphone();
  const std::string lease = Must(Acquire("")).leases(0).lease_id();
  Must(Act("set_dark_mode { on: true }", "lease_id: '" + lease + "'"));
  Release(lease);
  AwaitPhone([](PhoneState& state) {
    return state.inputs.size() == 2 && state.android.night_mode == "no";
  });
  EXPECT_THAT(Act("set_orientation { orientation: ORIENTATION_LANDSCAPE }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "Unable To Rotate"));
  for (const char* action :
       {"set_animations { on: false }", "set_airplane_mode { on: true }",
        "set_clipboard { text: 'a' }", "clear_app { package: 'a.b' }"})
    EXPECT_THAT(Act(action), FailsWith(v1::REASON_UNSUPPORTED, "")) << action;
  for (const char* command : {"apps", "logs"})
    EXPECT_THAT(Cli({command}).err, HasSubstr("UNSUPPORTED"));
  EXPECT_EQ(Cli({"open", "com.example.demo", "--restart", "--extra", "n:=3"})
                .exit_code,
            0);
  EXPECT_EQ(Inputs().back(), R"(start com.example.demo ["-n","3"])");
  Sim("fault apple-simulator");
  EXPECT_THAT(Act("set_clipboard { text: 'a' }"), IsOk());
}

}  // namespace
}  // namespace uiwire::service::test
