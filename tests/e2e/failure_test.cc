#include "google/protobuf/unknown_field_set.h"
#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

TEST_F(ServiceTest, BadRequestsNameTheirFieldAndReachNoDevice) {
  const std::string find = "selector { text: 'a' } ";
  const std::string wait = "until { selector { text: 'a' } } ";
  v1::FindRequest newer = Proto<v1::FindRequest>(find);
  v1::Selector::GetReflection()
      ->MutableUnknownFields(newer.mutable_selector())
      ->AddVarint(99, 1);
  const std::pair<absl::Status, const char*> cases[] = {
      {Find("").status(), "selector: give at least one"},
      {Find(find + "limit: 0").status(), "limit: must be from 1 to 500"},
      {Find(find + "limit: 501").status(), "limit:"},
      {Find(find + "max_age { seconds: -1 }").status(), "max_age:"},
      {Find(find + "driver: 99").status(), "driver: unknown enum value 99"},
      {rig_.Call(&Ui::Find, newer).status(),
       "selector: unknown field number 99"},
      {Dump("timeout {}").status(), "timeout: must be over 0s"},
      {Dump("max_reply_bytes: -1").status(), "max_reply_bytes:"},
      {Wait("").status(), "until:"},
      {Wait(wait + "timeout { seconds: 121 }").status(), "timeout:"},
      {Wait(wait + "timeout { seconds: 9000000000000000000 }").status(),
       "timeout:"},
      {Wait(wait + "poll_interval { nanos: 99000000 }").status(),
       "poll_interval:"},
      {Wait("until { selector { role: 'buton' } condition: CONDITION_ABSENT }")
           .status(),
       "buton"},
      {Wait("until { selector { text: 'a' } condition: 77 }").status(),
       "until[0].condition"},
      {Batch("").status(), "steps:"},
      {Screenshot("max_width: 0").status(), "max_width:"},
      {Act("").status(), "action:"},
      {Act("tap {}").status(), "action.tap.target"},
      {Act("tap { point { x: -1 } }").status(), "action.tap.point"},
      {Act("fill { target { text: 'a' } }").status(), "action.fill.text"},
      {Act("set_checked { target { text: 'a' } }").status(),
       "action.set_checked.checked"},
      {Act("swipe {}").status(), "action.swipe.direction"},
      {Act("pinch { scale: nan }").status(), "action.pinch.scale"},
      {Act("open_app { package: 'a.b; reboot' }").status(),
       "action.open_app.package"},
      {Act("stop_app { package: '$(id)' }").status(),
       "action.stop_app.package"},
      {Act("open_url { url: 'https://a\\nreboot' }").status(),
       "action.open_url.url"}};
  for (const auto& [status, field] : cases) {
    EXPECT_THAT(status, FailsWith(v1::REASON_INVALID_ARGUMENT, field));
  }
  EXPECT_EQ(Streams(), 0);
}

TEST_F(ServiceTest, EachDumpFailureHasItsReasonAndThePhoneRecovers) {
  using Code = absl::StatusCode;
  const std::tuple<const char*, Code, v1::Reason, const char*> cases[] = {
      {"null-root", Code::kUnavailable, v1::REASON_UI_HIERARCHY_UNAVAILABLE,
       "null root node"},
      {"never-idle", Code::kUnavailable, v1::REASON_UI_HIERARCHY_UNAVAILABLE,
       "idle state"},
      {"killed", Code::kFailedPrecondition, v1::REASON_UIAUTOMATOR_FAILED,
       "exit 137"},
      {"illegal-character", Code::kFailedPrecondition,
       v1::REASON_UIAUTOMATOR_FAILED, "exit 137"},
      {"missing", Code::kFailedPrecondition, v1::REASON_UIAUTOMATOR_FAILED,
       "not found"},
      {"denied", Code::kPermissionDenied, v1::REASON_PERMISSION_DENIED,
       "Permission denied"},
      {"unwritable", Code::kNotFound, v1::REASON_REMOTE_FILE_NOT_FOUND,
       "No such file"},
      {"bad-framing", Code::kInternal, v1::REASON_BACKEND_ERROR, "bad packet"},
      {"hang", Code::kDeadlineExceeded, v1::REASON_TIMEOUT, "no capture"}};
  for (const auto& [fault, code, reason, words] : cases) {
    SCOPED_TRACE(fault);
    Sim("fault miui-noise");
    Sim(absl::StrCat("fault ", fault));
    const auto outcome = Dump(reason == v1::REASON_TIMEOUT ? kSoon : "");
    EXPECT_THAT(outcome, FailsWith(reason, words));
    EXPECT_EQ(outcome.status().code(), code);
    Sim("clear");
    EXPECT_EQ(Must(Dump()).node_count(), 7);
  }
}

TEST_F(ServiceTest, APassingFailureIsTriedThreeTimes) {
  Sim("fault null-root 2");
  EXPECT_THAT(Dump(), IsOk());
  Sim("fault cut-off");
  const v1::DumpResponse cut = Must(Dump());
  EXPECT_TRUE(cut.malformed());
  EXPECT_EQ(cut.node_count(), 0);
  EXPECT_EQ(Captures(), 6);
  EXPECT_TRUE(Must(Find("selector { text: 'Sign in' }")).malformed());
}

TEST_F(ServiceTest, NoiseAndALateKillDoNotSpoilADump) {
  const std::string clean = Must(Dump()).xml();
  for (const char* fault : {"miui-noise", "linker-noise", "killed-after-xml"}) {
    Sim(absl::StrCat("fault ", fault));
  }
  const v1::DumpResponse noisy = Must(Dump());
  EXPECT_EQ(noisy.xml(), clean);
  EXPECT_THAT(noisy.output(), HasSubstr("WARNING: linker"));
}

TEST_F(ServiceTest, AnEmptyHierarchyIsASuccess) {
  Sim("fault empty-hierarchy");
  const v1::DumpResponse dump = Must(Dump());
  EXPECT_EQ(dump.node_count(), 0);
  EXPECT_FALSE(dump.malformed());
}

TEST_F(ServiceTest, RefusedInputIsPermissionDenied) {
  Sim("fault input-denied");
  EXPECT_THAT(Act("press { key: 'back' }"),
              FailsWith(v1::REASON_PERMISSION_DENIED, "INJECT_EVENTS"));
}

TEST_P(AndroidConformanceTest, AnUnknownOrUnpluggedDeviceIsNotFound) {
  EXPECT_THAT(Dump("serial: '127.0.0.1'"),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, phone_->serial()));
  phone_->Unplug();
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_UNSPECIFIED);
  EXPECT_THAT(Dump(),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, "no device is attached"));
  phone_->Plug();
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_ONLINE);
  EXPECT_THAT(Dump(), IsOk());
}

TEST_P(AndroidConformanceTest, AnOfflineDeviceSaysSo) {
  Sim("link offline");
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_OFFLINE);
  EXPECT_THAT(Dump(), FailsWith(v1::REASON_DEVICE_OFFLINE, "device"));
}

TEST_P(AndroidConformanceTest, AnUnauthorizedDeviceSaysSo) {
  phone_->Unplug();
  Sim("link unauthorized");
  const std::jthread plugging(
      [&] { phone_->Plug(); });  // adb waits for the phone's owner.
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_UNAUTHORIZED);
  EXPECT_THAT(Dump(),
              FailsWith(v1::REASON_DEVICE_UNAUTHORIZED, "unauthorized"));
  rig_.rack().private_server().Kill();
}

TEST_P(AndroidConformanceTest, TheServiceOutlivesItsAdbServer) {
  rig_.rack().private_server().Kill();
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_UNSPECIFIED);
  EXPECT_THAT(Dump(), FailsWith(v1::REASON_ADB_UNAVAILABLE,
                                rig_.rack().endpoint().ToString()));
  rig_.rack().private_server().Start();
  phone_->Plug();
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_ONLINE);
  EXPECT_THAT(Dump(), IsOk());
}

}  // namespace
}  // namespace uiwire::service::test
