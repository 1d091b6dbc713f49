#include "service/query/condition.h"

#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

Observation Observe(const ScenePtr& scene, const std::string& expectation) {
  return Must(
             Expectation::Compile(Proto<v1::Expectation>(expectation), "until"))
      .Observe(*scene);
}

// Flat, as Compose reports it: only height ties a label to its switch.
ScenePtr Preferences() {
  return SceneOf(
      N("ScrollView", {0, 0, 1000, 2000}, "scrollable='true'",
        N("TextView", {0, 0, 400, 50}, "text='Heading'") +
            N("TextView", {0, 110, 400, 150}, "text='Dark mode'") +
            N("View", {900, 100, 1000, 200},
              "checkable='true' clickable='true' checked='true'") +
            N("TextView", {0, 310, 400, 350}, "text='Power saving'") +
            N("View", {900, 300, 1000, 400},
              "checkable='true' clickable='true'") +
            N("View", {0, 500, 900, 600}, "clickable='true' enabled='false'",
              N("TextView", {0, 500, 400, 600}, "text='Save all'")) +
            N("EditText", {0, 700, 900, 800},
              "text='Name' hint='Name' resource-id='name' focused='true'") +
            N("EditText", {0, 800, 900, 900},
              "text='Oslo' hint='City' resource-id='city'") +
            N("EditText", {0, 900, 900, 999}, "password='true' text='x'") +
            N("TextView", {0, 2100, 400, 2200}, "text='Below'")));
}

TEST(ConditionTest, EachConditionAndItsNegation) {
  enum Truth { kHolds, kFails, kNeither };
  const std::tuple<const char*, const char*, Truth> cases[] = {
      {"text=Below", "PRESENT", kHolds},
      {"text=Below", "VISIBLE", kFails},
      {"text=Below", "HIDDEN", kHolds},
      {"text=Nowhere", "ABSENT", kHolds},
      {"role=switch", "COUNT count: 2", kHolds},
      {"text=Below", "COUNT count: 0", kHolds},
      {"text=Save all", "TEXT text: 'ave'", kHolds},
      {"text=Save all", "TEXT text: 'ave' exact: true", kFails},
      {"text=Nowhere", "TEXT text: 'a'", kNeither},
      {"testid=name", "VALUE text: ''", kHolds},
      {"testid=name", "VALUE text: 'Name'", kFails},
      {"testid=city", "VALUE text: 'Oslo'", kHolds},
      {"text=Heading", "VALUE text: 'Heading'", kNeither},
      {"role=password", "VALUE text: ''", kNeither},
      {"text=Save all", "DISABLED", kHolds},
      {"text=Save all", "ENABLED", kFails},
      {"text=Dark mode", "CHECKED", kHolds},
      {"text=Power saving", "UNCHECKED", kHolds},
      {"text=Heading", "UNCHECKED", kNeither},
      {"role=switch", "CHECKED", kNeither},
      {"testid=name", "FOCUSED", kHolds},
      {"testid=city", "FOCUSED", kFails},
      {"@e9", "ABSENT", kNeither}};
  const ScenePtr scene = Preferences();
  for (const auto& [locator, condition, truth] : cases) {
    const std::string text =
        absl::StrCat("selector { locator: '", locator,
                     "' } condition: CONDITION_", condition);
    EXPECT_EQ(Satisfies(scene, text), truth == kHolds) << text;
    EXPECT_EQ(Satisfies(scene, text + " negate: true"), truth == kFails)
        << text;
  }
}

TEST(ConditionTest, ALabelDoesNotStandForTheListAroundIt) {
  const ScenePtr scene = SceneOf(
      N("ListView", {0, 0, 1000, 400}, "clickable='true' enabled='false'",
        N("TextView", {0, 0, 500, 100}, "text='Header'") +
            N("CheckBox", {500, 0, 1000, 100}, "checkable='true'")));
  EXPECT_TRUE(Satisfies(
      scene, "selector { text: 'Header' } condition: CONDITION_ENABLED"));
  EXPECT_FALSE(Satisfies(
      scene, "selector { text: 'Header' } condition: CONDITION_UNCHECKED"));
}

TEST(ConditionTest, ALockScreenProvesNoAbsence) {
  const auto locked = std::make_shared<Scene>(Must(Screen::Parse(
      Xml(N("View", {0, 0, 9, 9},
            "resource-id='com.android.systemui:id/keyguard_status_view'"),
          "com.android.systemui"))));
  for (const char* text :
       {"selector { text: 'Spinner' } condition: CONDITION_ABSENT",
        "selector { text: 'Spinner' } negate: true",
        "selector { package: 'app' } condition: CONDITION_APP_IN_FRONT negate: "
        "true"}) {
    EXPECT_FALSE(Satisfies(locked, text)) << text;
  }
  EXPECT_TRUE(
      Satisfies(locked, "selector { resource_id: 'keyguard_status_view' }"));
}

TEST(ConditionTest, WhatAFieldHoldsStaysOutOfProgress) {
  const Observation seen = Observe(Preferences(),
                                   "selector { resource_id: 'city' } "
                                   "condition: CONDITION_VALUE text: 'Rome'");
  EXPECT_THAT(seen.observed, Not(HasSubstr("Oslo")));
  EXPECT_EQ(seen.field_value, "Oslo");
}

TEST(ConditionTest, RefusesMissingAndStrayArguments) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "until.selector: is required"},
      {"selector { text: 'a' } condition: CONDITION_COUNT",
       "until.count: is required"},
      {"selector { text: 'a' } condition: CONDITION_VALUE",
       "until.text: is required"},
      {"selector { text: 'a' } text: 'b'",
       "until.text: does not go with CONDITION_PRESENT"},
      {"selector { text: 'a' } condition: CONDITION_IDLE",
       "until.selector: does not go"},
      {"condition: CONDITION_IDLE idle_time {}", "until.idle_time"},
      {"selector { text: 'a' } condition: CONDITION_APP_IN_FRONT",
       "takes `package`"}};
  for (const auto& [text, words] : cases) {
    EXPECT_THAT(Expectation::Compile(Proto<v1::Expectation>(text), "until"),
                FailsWith(v1::REASON_INVALID_ARGUMENT, words));
  }
}

}  // namespace
}  // namespace uiwire::service::test
