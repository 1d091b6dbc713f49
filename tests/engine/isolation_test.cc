// What one caller's work may and may not do to another's.
#include "tests/engine/engine_fixture.h"

namespace uiwire::service::test {
namespace {

TEST_F(EngineTest, ABatchThatOnlyReadsFollowsEarlierActionsAndHoldsUpNone) {
  Show(Showing("before"));
  phone_->With([](State& s) {
    s.stalled_before_input = true;
    s.after_input = [](State& state) { state.xml = Showing("after"); };
  });
  auto earlier = Act(kPressBack);
  auto reading = Batch("steps { find { selector { text: 'after' } } }");
  auto sleeping = Batch("steps { sleep { seconds: 50 } }");
  phone_->With([](State& s) { s.stalled_before_input = false; });
  EXPECT_EQ(Must(reading.get()).results(0).find().match_count(), 1);
  EXPECT_THAT(Act(kPressBack).get(), IsOk());
  EXPECT_EQ(sleeping.wait_for(0s), std::future_status::timeout);
}

TEST_F(EngineTest, ATimeoutSaysWhetherTheQueryRanAndEndsItsWork) {
  std::string rows;
  for (int i = 0; i < 100; ++i) rows += N("View", {});
  Show(Xml(rows));
  std::string endless = "//*";
  for (int i = 0; i < 8; ++i)
    endless = absl::StrCat("//*[count(", endless, ")>0]");
  const std::string request = "selector { xpath: '" + endless + "' } ";
  // A caller may run two at once, so the third has to wait.
  const CallContextPtr holders[] = {NewCall(), NewCall()};
  auto first =
      Start<v1::FindRequest, v1::FindResponse>(request + kMinute, holders[0]);
  auto second = Start<v1::FindRequest, v1::FindResponse>(
      request + "timeout { seconds: 120 }", holders[1]);
  const auto other = std::make_shared<Identity>(Identity{.name = "other"});
  const auto by_other = [&] {
    return Start<v1::FindRequest, v1::FindResponse>(
               "selector { xpath: '/*/*' }", NewCall(other))
        .get();
  };
  EXPECT_THAT(by_other(), IsOk());
  auto third = Find(request + "timeout { seconds: 20 }");
  // Two more captures, so that the third has had one.
  EXPECT_THAT(by_other(), IsOk());
  EXPECT_THAT(by_other(), IsOk());
  clock_.Advance(20s);
  EXPECT_THAT(third.get(),
              FailsWith(v1::REASON_TIMEOUT, "did not get its turn"));
  clock_.Advance(40s);
  EXPECT_THAT(first.get(),
              FailsWith(v1::REASON_TIMEOUT, "query did not finish"));
  EXPECT_THAT(Find("selector { xpath: '/*/*' }").get(), IsOk());
}

TEST_F(EngineTest, ARegexIsCheckedAsideAndStillNamesItsField) {
  Show(Showing("Zoë"));
  EXPECT_EQ(
      Must(Find(R"(selector { text_regex: '\\pL{3}' })").get()).match_count(),
      1);
  EXPECT_THAT(Act("action { tap { target { text_regex: '(' } } }").get(),
              FailsWith(v1::REASON_INVALID_ARGUMENT,
                        "action.tap.target.text_regex: bad regex"));
}

TEST_F(EngineTest, AnUnpluggedDeviceIsFreedAndKeepsItsRefs) {
  Show(Showing("Pay"));
  const v1::MapResponse map =
      Must(Start<v1::MapRequest, v1::MapResponse>("").get());
  const std::weak_ptr<Device> device = Must(registry_.Resolve(""));
  Attach({});
  for (const Instant limit = Now() + 60s; !device.expired() && Now() < limit;
       std::this_thread::sleep_for(1ms))
    clock_.Advance(100ms);
  EXPECT_TRUE(device.expired());
  Attach({{"phone", "device"}});
  const v1::FindResponse found =
      Must(Find("selector { locator: '" + map.entries(0).ref() + "' }").get());
  EXPECT_EQ(found.elements(0).text(), "Pay");
  EXPECT_GT(found.snapshot().id(), map.snapshot().id());
}

}  // namespace
}  // namespace uiwire::service::test
