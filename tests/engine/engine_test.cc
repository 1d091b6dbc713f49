// The five promises, and the threads that keep them, on a fake device.

#include <random>

#include "tests/engine/engine_fixture.h"

namespace uiwire::service::test {
namespace {

TEST_F(EngineTest, CallersDuringACaptureShareTheNextOne) {
  Show(Showing("old"));
  auto first = StallInCapture();
  Show(Showing("new"));
  std::vector<decltype(first)> later;
  later.reserve(50);
  for (int i = 0; i < 50; ++i)
    later.push_back(Find("selector { text: 'new' }"));
  Stall(false);
  EXPECT_THAT(first.get(), IsOk());
  for (auto& find : later) EXPECT_EQ(Must(find.get()).match_count(), 1);
  EXPECT_EQ(Captures(), 2);
}

TEST_F(EngineTest, MaxAgeNeverReachesBackPastInput) {
  const std::string cached = "selector { text: 'a' } max_age { seconds: 600 }";
  const uint64_t first = Must(Find(cached).get()).snapshot().id();
  EXPECT_EQ(Must(Find(cached).get()).snapshot().id(), first);
  Must(Act(kPressBack).get());
  EXPECT_GT(Must(Find(cached).get()).snapshot().id(), first);
}

TEST_F(EngineTest, NoCaptureStartsForAWaitThatHasEnded) {
  Show(Showing("here"));
  Must(Wait("until { selector { text: 'here' } }").get());
  Must(Act(kPressBack)
           .get());  // Goes through the worker, after anything pending.
  EXPECT_EQ(Captures(), 1);
}

TEST_F(EngineTest, AFailedCaptureSatisfiesNothing) {
  phone_->With([](State& s) {
    s.capture_failure = Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "no root");
  });
  std::vector<std::future<absl::StatusOr<v1::WaitResult>>> waits;
  for (const char* negate : {"true", "false"}) {
    for (const char* what :
         {"condition: CONDITION_ABSENT selector { text: 'a' }",
          "condition: CONDITION_HIDDEN selector { text: 'a' }",
          "condition: CONDITION_COUNT count: 0 selector { text: 'a' }",
          "condition: CONDITION_APP_IN_FRONT selector { package: 'a' }",
          "condition: CONDITION_IDLE idle_time { nanos: 1 }"}) {
      waits.push_back(Wait(
          absl::StrCat("until { ", what, " negate: ", negate, " }", kMinute)));
    }
  }
  // Between these, each wait has been given a capture and has looked at it.
  phone_->WaitUntil(
      [seen = Captures()](State& s) { return s.captures > seen + 3; });
  clock_.Advance(1min);
  for (auto& wait : waits) {
    EXPECT_THAT(wait.get(),
                FailsWith(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "no root"));
  }
}

TEST_F(EngineTest, InputStillQueuedAtTheEndIsNeverSent) {
  auto stuck = StallInCapture();
  EXPECT_THAT(AMinuteLater(Act(absl::StrCat(kPressBack, kMinute))),
              FailsWith(v1::REASON_TIMEOUT, "sent"));
  const auto context = NewCall();
  auto cancelled = Act(kPressBack, context);
  context->Stop(Error(v1::REASON_CANCELLED, "enough"));
  EXPECT_THAT(cancelled.get(), FailsWith(v1::REASON_CANCELLED, "enough"));
  Stall(false);
  Must(Find("selector { text: 'a' }").get());
  EXPECT_EQ(Inputs(), 0);
}

TEST_F(EngineTest, InputInFlightAtTheEndIsOutcomeUnknown) {
  Stall(true);
  const auto context = NewCall();
  auto act = Act(kPressBack, context);
  phone_->WaitUntil([](State& s) { return !s.inputs.empty(); });
  context->Stop(Error(v1::REASON_CANCELLED, "enough"));
  EXPECT_THAT(act.get(), FailsWith(v1::REASON_OUTCOME_UNKNOWN, "was sent"));
}

TEST_F(EngineTest, CallsEndAtTheirTimeoutInMidCapture) {
  auto stuck = StallInCapture();
  EXPECT_THAT(AMinuteLater(Wait(
                  absl::StrCat("until { selector { text: 'a' } }", kMinute))),
              FailsWith(v1::REASON_TIMEOUT, "no capture of phone finished"));
  EXPECT_THAT(AMinuteLater(Batch(absl::StrCat("steps { dump {} }", kMinute))),
              FailsWith(v1::REASON_TIMEOUT, ""));
}

TEST_F(EngineTest, AMovingTargetIsTappedWhereItStops) {
  phone_->With([](State& s) {
    s.proves_still = false;
    s.xml = Showing("Go", 500);
    s.after_capture = [](State& now) {
      now.xml = Showing("Go", std::max(0, 500 - now.captures * 100));
    };
  });
  EXPECT_EQ(
      Must(Act("action { tap { target { text: 'Go' } } }").get()).point().x(),
      50);
  EXPECT_EQ(Inputs(), 1);
}

TEST_F(EngineTest, ATapThatIsHeldUpLooksAgainFirst) {
  Show(Showing("Go"));
  phone_->With([](State& s) { s.stalled_before_input = true; });
  auto tap =
      Act("action { tap { target { text: 'Go' } } } timeout { seconds: 100 }");
  phone_->WaitUntil([](State& s) { return s.inputs_offered == 1; });
  clock_.Advance(2s);
  Show(Showing("Go", 500));
  phone_->With([](State& s) { s.stalled_before_input = false; });
  EXPECT_EQ(Must(tap.get()).point().x(), 550);
  EXPECT_EQ(Inputs(), 1);
}

TEST_F(EngineTest, AStepsTimeoutDoesNotRunBeforeTheStep) {
  auto stuck = StallInCapture();
  auto batch = Batch(
      "steps { optional: true act { timeout { seconds: 1 }"
      " action { fill { target { text: 'none' } text: 'a' } } } }");
  clock_.Advance(2s);
  Stall(false);
  EXPECT_TRUE(Must(batch.get()).results(0).skipped());
}

TEST_F(EngineTest, TheDriverDoesNotChangeUnderACallThatHasNotYetRead) {
  auto idle = Batch("steps { sleep { seconds: 100 } }");
  EXPECT_THAT(Find("driver: DRIVER_UIAUTOMATOR selector { text: 'x' }").get(),
              FailsWith(v1::REASON_DRIVER_CONFLICT, "other calls"));
}

TEST_F(EngineTest, ScrollingEndsAlthoughAClockTicks) {
  const auto list = [](int time) {
    return Xml(N("ListView", {0, 0, 1000, 2000}, "scrollable='true'",
                 N("TextView", {0, 0, 100 + time, 100},
                   absl::StrCat("text='12:0", time, "'"))));
  };
  phone_->With([&](State& s) {
    s.xml = list(0);
    s.after_capture = [&](State& now) { now.xml = list(now.captures); };
  });
  EXPECT_THAT(Act("action { scroll_to { target { text: 'Row' } direction: "
                  "DIRECTION_DOWN } }")
                  .get(),
              FailsWith(v1::REASON_ELEMENT_NOT_FOUND, "end of the list"));
  EXPECT_EQ(Inputs(), 2);  // The end takes two swipes that move nothing.
}

TEST_F(EngineTest, NothingIsTypedWhenFocusGoesElsewhere) {
  Show(Xml(N("EditText", {0, 0, 900, 90}, "resource-id='a'") +
           N("EditText", {0, 100, 900, 190}, "focused='true'")));
  EXPECT_THAT(
      Act("action { type { target { resource_id: 'a' } text: 'x' } }").get(),
      FailsWith(v1::REASON_NOT_CONFIRMED, "did not take focus"));
  EXPECT_EQ(Inputs(), 1);
}

TEST_F(EngineTest, ABatchKeepsItsTurnAndAFullQueueRefusesAtOnce) {
  Stall(true);
  auto batch = Batch(absl::StrCat("steps { act { ", kPressBack,
                                  "} } steps { act { ", kPressBack, "} }"));
  phone_->WaitUntil([](State& s) { return !s.inputs.empty(); });
  std::vector<std::future<absl::StatusOr<v1::ActResponse>>> others;
  others.reserve(8);
  for (int i = 0; i < 8; ++i)
    others.push_back(Act("action { press { key: 'home' } }"));
  EXPECT_THAT(Act(kPressBack).get(),
              FailsWith(v1::REASON_OVERLOADED, "--max_queued_actions"));
  // One caller has half of the 16 places, and another still gets one.
  others.push_back(Act(kPressBack, NewCall(std::make_shared<Identity>(
                                       Identity{.name = "other"}))));
  Stall(false);
  Must(batch.get());
  for (auto& other : others) Must(other.get());
  EXPECT_EQ(phone_->With([](State& s) {
    return std::get<input::Key>(s.inputs[1]).code;
  }),
            4);
}

TEST_F(EngineTest, AKeyedTaskOutlivesItsCallAndARetryJoinsIt) {
  const std::string keyed = absl::StrCat(kPressBack, "idempotency_key: 'k'");
  Stall(true);
  const auto caller = NewCall();
  auto first = Act(keyed, caller);
  phone_->WaitUntil([](State& s) { return !s.inputs.empty(); });
  caller->Stop(Error(v1::REASON_CANCELLED, "the network went"));
  EXPECT_THAT(first.get(), FailsWith(v1::REASON_CANCELLED, "network"));
  auto retry = Act(keyed);
  EXPECT_THAT(Act(keyed + " timeout { seconds: 9 }").get(),
              FailsWith(v1::REASON_IDEMPOTENCY_CONFLICT, ""));
  Stall(false);
  EXPECT_TRUE(Must(retry.get()).replayed());
  EXPECT_EQ(Inputs(), 1);
}

TEST_F(EngineTest, AKeyLastsADay) {
  const std::string keyed = absl::StrCat(kPressBack, "idempotency_key: 'k'");
  Must(Act(keyed).get());
  clock_.Advance(KeyTable::kLife - 1min);
  EXPECT_TRUE(Must(Act(keyed).get()).replayed());
  clock_.Advance(2min);
  EXPECT_FALSE(Must(Act(keyed).get()).replayed());
  EXPECT_EQ(Inputs(), 2);
}

TEST_F(EngineTest, ADriversNoticeMakesAWaitDueEvenDuringACapture) {
  Stall(true);
  auto wait = Wait(
      "until { selector { text: 'new' } } timeout { seconds: 20 } "
      "poll_interval { seconds: 30 }");
  phone_->WaitUntil([](State& s) { return s.captures == 1; });
  phone_->on_screen_change();
  Stall(false);
  phone_->WaitUntil([](State& s) { return s.captures == 2; });
  Show(Showing("new"));
  phone_->on_screen_change();
  EXPECT_EQ(Must(wait.get()).poll_count(), 3);
}

TEST_F(EngineTest, ShutdownEndsOpenCallsAndRefusesNewOnes) {
  auto wait =
      Wait("until { selector { text: 'never' } } timeout { seconds: 100 }");
  engine_.Shutdown();
  EXPECT_THAT(wait.get(), FailsWith(v1::REASON_SHUTTING_DOWN, ""));
  EXPECT_THAT(Find("selector { text: 'a' }").get(),
              FailsWith(v1::REASON_SHUTTING_DOWN, ""));
}

// Every path of the finish-once latch at once. A second finish would throw.
TEST_F(EngineTest, EveryCallEndsOnceUnderTimeoutsCancelsAndDisconnects) {
  phone_->With([](State& s) {
    s.after_capture = [](State& now) {
      now.xml = Showing("Go", now.captures % 2);
    };
  });
  std::atomic<size_t> surely_sent = 0;
  std::atomic<size_t> maybe_sent = 0;
  const auto churn = [&](int seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 100; ++i) {
      const std::string timeout =
          absl::StrCat(" timeout { nanos: ", 1 + random() % 4'000'000, " }");
      const auto context = NewCall();
      auto find =
          Find("selector { xpath: '//node' } include_locators: true" + timeout);
      auto wait = Wait("until { selector { locator: 'text=go' } }" + timeout);
      const std::string key =
          i % 2 == 0 ? ""
                     : absl::StrCat(" idempotency_key: '", seed, "/", i, "'");
      auto act = Act(absl::StrCat("action { tap { target { text: 'Go' } } }",
                                  timeout, key),
                     context);
      if (random() % 4 == 0 && key.empty())
        context->Stop(Error(v1::REASON_CANCELLED, "enough"));
      if (random() % 16 == 0) Must(registry_.Resolve(""))->worker.Disconnect();
      const absl::Status acted = act.get().status();
      surely_sent += acted.ok();
      maybe_sent += acted.ok() || ReasonOf(acted) == v1::REASON_OUTCOME_UNKNOWN;
      find.wait();
      wait.wait();
    }
  };
  {
    std::jthread callers[4];
    for (int seed = 0; seed < 4; ++seed)
      callers[seed] = std::jthread(churn, seed);
  }
  Must(Find("selector { text: 'Go' }").get());
  EXPECT_GE(Inputs(), surely_sent);
  EXPECT_LE(Inputs(), maybe_sent);
}

}  // namespace
}  // namespace uiwire::service::test
