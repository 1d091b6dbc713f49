#include "tests/engine/engine_fixture.h"

namespace uiwire::service::test {
namespace {

class SettleTest : public EngineTest {
 protected:
  // Shows each screen for one capture, and then the last for good.
  void ShowInTurn(std::vector<std::string> texts) {
    phone_->With([&](State& s) {
      s.xml = Showing(texts[0]);
      s.after_capture = [texts](State& now) {
        now.xml =
            Showing(texts[std::min<size_t>(now.captures, texts.size() - 1)]);
      };
    });
  }

  static constexpr char kOld[] = "until { selector { text: 'old' } } ";
};

TEST_F(SettleTest, AScreenThatIsLeavingAnswersNothing) {
  ShowInTurn({"old", "moving", "new"});
  EXPECT_THAT(
      Wait(absl::StrCat(
               kOld,
               "settle { seconds: 60 } timeout {} read_at_least_once: true"))
          .get(),
      FailsWith(v1::REASON_TIMEOUT, "\"new\""));
}

TEST_F(SettleTest, TheStillCaptureAnswersWhatFollowsUntilAMiss) {
  Show(Showing("old"));
  EXPECT_FALSE(Must(Wait("settle { seconds: 60 }").get()).unsettled());
  const int before = Captures();
  EXPECT_THAT(Wait(absl::StrCat(kOld, "max_age { seconds: 60 }")).get(),
              IsOk());
  EXPECT_EQ(Captures(), before);
  Show(Showing("new"));
  EXPECT_THAT(Wait("until { selector { text: 'new' } } max_age { seconds: 60 } "
                   "timeout {} read_at_least_once: true")
                  .get(),
              IsOk());
}

TEST_F(SettleTest, EarlierStillnessCountsOnlyWithMaxAgeAndSinceTheLastInput) {
  constexpr char kIdle[] =
      "until { condition: CONDITION_IDLE idle_time { seconds: 20 } } "
      "timeout {} read_at_least_once: true ";
  const std::string with_max_age =
      absl::StrCat(kIdle, "max_age { seconds: 600 }");
  Show(Showing("old"));
  // Each capture takes 30 s, and the next begins straight after it.
  phone_->With([&](State& s) {
    s.after_capture = [this](State&) { clock_.Advance(30s); };
  });
  const auto watch = [&](int captures) {
    std::string steps = "timeout { seconds: 120 }";
    for (int i = 0; i < captures; ++i)
      steps += "steps { sleep {} } steps { dump { timeout { seconds: 60 } } }";
    Must(Batch(steps).get());
  };
  watch(3);
  phone_->With([](State& s) { s.after_capture = nullptr; });
  EXPECT_THAT(Wait(with_max_age).get(), IsOk());
  EXPECT_THAT(Wait(kIdle).get(), FailsWith(v1::REASON_TIMEOUT, ""));
  Must(Act(kPressBack).get());
  watch(1);
  EXPECT_THAT(Wait(with_max_age).get(), FailsWith(v1::REASON_TIMEOUT, ""));
}

TEST_F(SettleTest, TimeInWhichNobodyLookedIsNoStillness) {
  Show(Showing("old"));
  Must(Find("selector { text: 'old' }").get());
  clock_.Advance(30s);
  Must(Find("selector { text: 'old' }").get());
  EXPECT_THAT(
      Wait("until { condition: CONDITION_IDLE idle_time { seconds: 20 } } "
           "timeout {} read_at_least_once: true max_age { seconds: 600 }")
          .get(),
      FailsWith(v1::REASON_TIMEOUT, ""));
}

TEST_F(SettleTest, AScreenThatNeverRestsIsNoFailure) {
  phone_->With([](State& s) {
    s.after_capture = [](State& now) {
      now.xml = Showing(absl::StrCat(now.captures));
    };
  });
  auto wait = Wait("settle { seconds: 60 }");
  phone_->WaitUntil([](State& s) { return s.captures > 2; });
  EXPECT_TRUE(Must(AMinuteLater(std::move(wait))).unsettled());
}

TEST_F(SettleTest,
       TheOnlyLookOutlastsTheTimeoutAndOneThatNeverEndsIsNoAbsence) {
  Show(Showing("old"));
  Stall(true);
  auto wait = Wait(
      absl::StrCat(kOld, "timeout { seconds: 1 } read_at_least_once: true"));
  phone_->WaitUntil([](State& s) { return s.captures > 0; });
  clock_.Advance(5s);
  Stall(false);
  EXPECT_THAT(wait.get(), IsOk());

  Stall(true);
  const absl::Status stuck =
      AMinuteLater(
          Wait(absl::StrCat(kOld, "timeout {} read_at_least_once: true")))
          .status();
  EXPECT_EQ(CauseOf(stuck), Cause::kUnreadable);
}

TEST_F(SettleTest, AnAbsenceThatDoesNotLastIsNone) {
  constexpr char kGone[] =
      "until { selector { text: 'old' } condition: CONDITION_HIDDEN hold_time "
      "{ nanos: 500000000 } } timeout {} read_at_least_once: true";
  ShowInTurn({"blink", "old"});
  EXPECT_THAT(Wait(kGone).get(), FailsWith(v1::REASON_TIMEOUT, "to be hidden"));
  ShowInTurn({"new"});
  EXPECT_GE(FromProto(Must(Wait(kGone).get()).waited()), 500ms);
}

}  // namespace

}  // namespace uiwire::service::test
