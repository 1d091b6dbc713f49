#include "absl/strings/escaping.h"
#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

TEST_P(ConformanceTest, EachGestureReachesItsElement) {
  Sim("screen playground");
  const std::pair<std::string, const char*> cases[] = {
      {"tap { " + On("text=Half hidden") + "}", "tap on Half hidden"},
      {"tap { " + On("testid=pad") + "hold { seconds: 1 } }",
       "long press on Pad"},
      {"tap { " + On("testid=card") + "tap_count: 2 }", "double tap on Card"},
      {"tap { point { x: 100 y: 760 } }", "tap on Twin"},
      {"swipe { " + On("testid=pad") + "direction: DIRECTION_LEFT }",
       "swipe left on Pad"},
      {"swipe { point { x: 500 y: 1800 } to_point { x: 500 y: 2100 } }",
       "swipe down on Pad"},
      {"drag { " + On("testid=card") + "to_target { text: 'Bin' } }",
       "Card is in the Bin"}};
  for (const auto& [action, status] : cases) {
    EXPECT_THAT(Act(action), IsOk()) << action;
    EXPECT_EQ(Only("testid=status").text(), status);
  }
}

TEST_P(ConformanceTest, ARefusalNamesItsCheckAndTouchesNothing) {
  Sim("screen playground");
  const std::tuple<std::string, v1::Reason, const char*> cases[] = {
      {"tap { " + On("text=Twin") + "}", v1::REASON_AMBIGUOUS_LOCATOR,
       "unique"},
      {"tap { " + On("text=Disabled") + "}", v1::REASON_NOT_ACTIONABLE,
       "enabled"},
      {"tap { " + On("text=Buried") + "}", v1::REASON_NOT_ACTIONABLE,
       "covered"},
      {"tap { point { x: 1080 y: 5 } }", v1::REASON_NOT_ACTIONABLE,
       "on_screen"},
      {"type { " + On("text=Slide") + Text("a") + "}",
       v1::REASON_NOT_ACTIONABLE, "editable"},
      {"set_checked { " + On("testid=bin") + "checked: true }",
       v1::REASON_NOT_ACTIONABLE, "checkable"}};
  for (const auto& [action, reason, check] : cases) {
    const auto outcome = Act(action, kSoon);
    ASSERT_THAT(outcome, FailsWith(reason, "")) << action;
    EXPECT_EQ(DetailOf(outcome).details().at("check"), check);
  }
  EXPECT_THAT(
      Act("tap { " + On("text=Slied") + "}", kSoon),
      FailsWith(v1::REASON_ELEMENT_NOT_FOUND, "showing \"Playground\""));
  EXPECT_THAT(Inputs(), IsEmpty());
}

TEST_P(ConformanceTest, ASlidingButtonIsTappedOnceItRests) {
  Sim("screen playground");
  Must(Act("tap { " + On("testid=slide") + "}"));
  EXPECT_EQ(Must(Act("tap { " + On("testid=mover") + "}")).point().x(), 148);
  EXPECT_EQ(Only("testid=status").text(), "tap on Mover");
}

TEST_P(ConformanceTest, TextReachesTheFieldAsItIs) {
  const std::string canary = phone_->home().ToHost("/data/local/tmp/canary");
  for (const std::string& text :
       {std::string("it's \"quoted\" \\ and\\n"), std::string("100%s %%s %"),
        std::string("-n  # * ~ !"),
        absl::StrCat("$HOME `touch ", canary, "`; $(touch ", canary,
                     ") & | > x")}) {
    const std::string typed = phone_->home().ToPhone(text);
    EXPECT_THAT(Act("fill { " + On("testid=email") + Text(typed) + "}"), IsOk())
        << typed;
    EXPECT_EQ(Only("testid=email").text(), typed);
  }
  EXPECT_TRUE(
      std::filesystem::is_empty(phone_->home().root / "data/local/tmp"));
}

TEST_P(ConformanceTest, TypeAppendsFillReplacesAndClearEmpties) {
  const auto holds = [&](const std::string& text) {
    return Wait(
        "until { selector { resource_id: 'email' } condition: "
        "CONDITION_VALUE " +
        Text(text) + "}");
  };
  Must(Act("type { " + On("label=Email") + Text("ada") + "}"));
  Must(Act("type { " + On("label=Email") + Text("@home") + "}"));
  EXPECT_THAT(holds("ada@home"), IsOk());
  Must(Act("fill { " + On("label=Email") + Text("bob") + "}"));
  EXPECT_THAT(holds("bob"), IsOk());
  Must(Act("clear_text { " + On("label=Email") + "}"));
  EXPECT_THAT(holds(""), IsOk());
}

TEST_P(ConformanceTest, APasswordIsTypedAndNeverComesBack) {
  Must(Act("fill { " + On("role=password") + Text("wrong") + "}"));
  Must(Act("fill { " + On("role=password") + Text("correct") + "}"));
  const v1::ActResponse typed =
      Must(Act("type { " + On("role=password") + Text(" horse") + "}"));
  EXPECT_THAT(typed.unverified(), ElementsAre("text"));
  EXPECT_THAT(typed.DebugString() +
                  Must(Dump("include_nodes: true")).DebugString() +
                  rig_.ServiceLog(),
              AllOf(Not(HasSubstr("correct")), Not(HasSubstr("horse"))));
  Must(Act("fill { " + On("testid=email") + Text("ada") + "}"));
  Must(Act("tap { " + On("testid=submit") + "}"));
  EXPECT_THAT(Wait("until { selector { text: 'Allow' } }"), IsOk());
}

TEST_P(ConformanceTest, AReadBackThatDisagreesIsNotConfirmed) {
  Sim("screen playground");
  EXPECT_THAT(Act("set_checked { " + On("text=Stuck") + "checked: true }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "tapped once"));
  EXPECT_THAT(Inputs(), SizeIs(1));
  EXPECT_THAT(Act("fill { " + On("testid=code") + Text("123456") + "}"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "4 characters, where 6"));
}

TEST_P(ConformanceTest, ScrollsBothWaysAndFlipsASwitchByItsLabel) {
  Sim("screen settings");
  Must(Act("scroll_to { " + On("text=Developer mode") + "}"));
  const std::string turn_on =
      "set_checked { " + On("text=Developer mode") + "checked: true }";
  Must(Act(turn_on));
  const size_t inputs = Inputs().size();
  EXPECT_THAT(Must(Act(turn_on)).summary(), HasSubstr("already checked"));
  EXPECT_THAT(Inputs(), SizeIs(inputs));
  EXPECT_TRUE(Only("text=Developer mode,role=switch").checked());

  EXPECT_THAT(Act("scroll_to { " + On("text=wi-fi") + "max_swipes: 1 }"),
              // iOS keeps rows that are out of view in its tree.
              FailsWith(ios() ? v1::REASON_NOT_ACTIONABLE
                              : v1::REASON_ELEMENT_NOT_FOUND,
                        "after 1 swipe"));
  EXPECT_EQ(Must(Act("scroll_to { " + On("text=wi-fi") + "}")).element().text(),
            "Wi‑Fi");
}

TEST_P(ConformanceTest, AppsKeysAndLinks) {
  const auto in_front = [&] { return Only("testid=content").package(); };
  const std::string home =
      ios() ? "com.apple.springboard" : "com.android.launcher3";
  if (!ios()) {
    Must(Act("press { key: 'notifications' }"));
    EXPECT_EQ(in_front(), "com.android.systemui");
  }
  Must(Act("press { key: 'home' }"));
  EXPECT_EQ(in_front(), home);
  Must(Act("open_app { package: 'com.example.demo' }"));
  Must(Act("stop_app { package: 'com.example.demo' }"));
  EXPECT_EQ(in_front(), home);

  const std::string url = "https://example.com/?a=1&b='$HOME';`id`%s \"Error\"";
  Must(Act("open_url { url: '" + absl::CEscape(url) + "' }"));
  EXPECT_EQ(Only("testid=url_bar").text(), url);
  EXPECT_THAT(Act("open_url { url: 'nobody:home' }"),
              FailsWith(v1::REASON_APP_NOT_FOUND, "resolve"));
  EXPECT_THAT(Act("open_app { package: 'no.such' }"),
              FailsWith(v1::REASON_APP_NOT_FOUND, "no.such"));
}

TEST_F(ServiceTest, AnAppOpenedBehindTheLockScreenIsNotConfirmed) {
  Sim("lock");
  EXPECT_THAT(Act("open_app { package: 'com.example.demo' }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "locked"));
}

TEST_F(ServiceTest, WithNoMarkOnHintsTypingIsStillReadBack) {
  EXPECT_THAT(Must(Act("type { " + On("testid=email") + Text("ada") + "}"))
                  .unverified(),
              IsEmpty());
  EXPECT_THAT(
      Must(Act("clear_text { " + On("testid=email") + "}")).unverified(),
      ElementsAre("text"));
}

TEST_F(ServiceTest, WhatUiAutomatorCannotDoIsRefusedBeforeAnyInput) {
  for (const std::string& action :
       {"type { " + On("testid=email") + Text("Zoë") + "}",
        "fill { " + On("testid=email") + Text("a\nb") + "}",
        std::string("pinch { scale: 2 }")}) {
    EXPECT_THAT(Act(action), FailsWith(v1::REASON_UNSUPPORTED, "uiautomator2"));
    EXPECT_THAT(Batch("steps { act { action { press { key: 'back' } } } } "
                      "steps { act { action { " +
                      action + " } } }"),
                FailsWith(v1::REASON_UNSUPPORTED, "step 2"));
  }
  EXPECT_THAT(Inputs(), IsEmpty());
}

}  // namespace
}  // namespace uiwire::service::test
