#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

// The parameter is the API level.
class ControlTest : public ServiceTest,
                    public testing::WithParamInterface<int> {
 protected:
  void SetUp() override { Begin({.sdk = GetParam()}); }

  v1::ReadStateResponse State(const std::string& text = "") {
    return Must(
        rig_.Call(&Devices::ReadState, Proto<v1::ReadStateRequest>(text)));
  }

  // Whether this release has the action. If not, it must be refused unsent.
  bool DoesFrom(int oldest_sdk, const std::string& action) {
    if (GetParam() >= oldest_sdk) {
      Must(Act(action));
      return true;
    }
    EXPECT_THAT(Batch("steps { act { action { press { key: 'back' } } } } "
                      "steps { act { action {" +
                      action + "} } }"),
                FailsWith(v1::REASON_UNSUPPORTED, "API level"));
    EXPECT_THAT(Inputs(), IsEmpty());
    return false;
  }
};

INSTANTIATE_TEST_SUITE_P(Android, ControlTest, testing::Values(23, 28, 30, 34));

TEST_P(ControlTest, EverySectionIsReadOrExplained) {
  const v1::ReadStateResponse state = State();
  EXPECT_EQ(state.battery().percent(), 87);
  EXPECT_EQ(state.network().wifi_ssid(), GetParam() >= 30 ? "Lab" : "");
  EXPECT_EQ(state.storage().free_bytes(), int64_t{40} << 30);
  EXPECT_EQ(state.display().height(), 2400);
  EXPECT_THAT(state.audio().volumes(), SizeIs(7));
  EXPECT_EQ(state.location().latitude(), 37.421998);
  EXPECT_THAT(state.problems(), SizeIs(state.has_flashlight() ? 0 : 1));
  EXPECT_FALSE(State("sections: STATE_SECTION_AUDIO").has_battery());

  Sim("fault location-hang");
  const v1::ReadStateResponse partial = State(
      "sections: [STATE_SECTION_BATTERY, STATE_SECTION_LOCATION] timeout { "
      "seconds: 3 }");
  EXPECT_TRUE(partial.has_battery());
  ASSERT_THAT(partial.problems(), SizeIs(1));
  EXPECT_EQ(partial.problems(0).reason(), v1::REASON_TIMEOUT);
}

TEST_P(ControlTest, TheDisplayIsConfirmed) {
  EXPECT_THAT(Must(Act("set_display { awake: false }")).unverified(),
              IsEmpty());
  EXPECT_FALSE(State().display().awake());
  Sim("fault input-ignored 1");
  EXPECT_THAT(Act("set_display { awake: true }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "still off"));
  Must(Act("set_display { awake: true }"));
  EXPECT_TRUE(State().display().awake());
}

TEST_P(ControlTest, AVolumeIsReadBack) {
  if (!DoesFrom(26, "set_volume { level: 9 }")) return;
  EXPECT_EQ(State().audio().volumes(3).level(), 9);
  EXPECT_THAT(Act("set_volume { audio_stream: AUDIO_STREAM_CALL level: 0 }"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "from 1 to 5"));
  Sim("fault volume-ignored");
  EXPECT_THAT(Act("set_volume { level: 2 }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "is 9"));
}

TEST_P(ControlTest, AKeyedVibrationHappensOnceAndNeedsTheLease) {
  if (!DoesFrom(26, "vibrate { duration { nanos: 5000000 } }")) return;
  for (const bool again : {false, true})
    EXPECT_EQ(Must(Act("vibrate {}", "idempotency_key: 'k'")).replayed(),
              again);
  Must(Acquire(""));
  EXPECT_THAT(Act("vibrate {}"), FailsWith(v1::REASON_DEVICE_LEASED, ""));
  EXPECT_THAT(Inputs(), ElementsAre("vibrate 5", "vibrate 300"));
}

TEST_P(ControlTest, ANotificationsTextStaysText) {
  if (!DoesFrom(29,
                R"(show_notification { title: '-t' text: "it's $(id) `id`" })"))
    return;
  Must(Act("press { key: 'notifications' }"));
  EXPECT_EQ(Only("testid=big_text").text(), "it's $(id) `id`");
  EXPECT_EQ(Only("testid=title").text(), "-t");
}

TEST_P(ControlTest, TheFlashlightGoesByItsTile) {
  if (!DoesFrom(24, "set_flashlight { on: true }")) return;
  EXPECT_TRUE(
      phone_->With([](PhoneState& state) { return state.android.flashlight; }));
  EXPECT_EQ(State().flashlight().on(), GetParam() >= 29);
  EXPECT_THAT(Must(Act("set_flashlight { on: true }")).summary(),
              HasSubstr("already"));
  Sim("fault no-flashlight-tile");
  EXPECT_THAT(Act("set_flashlight { on: false }"),
              FailsWith(v1::REASON_UNSUPPORTED, "tile"));
  EXPECT_EQ(Only("text=Sign in").package(), "com.example.demo");
}

}  // namespace

}  // namespace uiwire::service::test
