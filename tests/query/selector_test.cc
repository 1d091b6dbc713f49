#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

ScenePtr Form() {
  return SceneOf(
      /* 1 */ N("TextView", {0, 0, 300, 100}, "text='Never'") +
      /* 2 */
      N("EditText", {300, 0, 1000, 100},
        "resource-id='app:id/username' hint='User name'") +
      /* 3 */
      N("TextView", {0, 100, 300, 200},
        "text='whenever' resource-id='app:id/usernameError'") +
      /* 4 */
      N("EditText", {300, 100, 1000, 200},
        "resource-id='secret' password='true' text='pw'") +
      /* 5 */
      N("View", {0, 300, 1000, 400}, "clickable='true' enabled='false'",
        /* 6 */ N("TextView", {0, 300, 500, 400}, "text='Don’t  use Wi‑Fi'")) +
      /* 7 */
      N("View", {0, 500, 1000, 600},
        "content-desc='Flutter label' checkable='true'"));
}

TEST(SelectorTest, EachCriterionMatchesAsDocumented) {
  const std::pair<const char*, std::vector<NodeId>> cases[] = {
      {"text: 'Never'", {1}},
      {"text: 'never'", {}},
      {"text_contains: 'never'", {3}},
      {"text: '' class_name: 'EditText'", {2, 4}},
      {"text: 'pw'", {}},
      {"resource_id: 'username'", {2}},
      {"resource_id: 'app:id/username'", {2}},
      {"resource_id: 'secret'", {4}},
      {"class_name: 'Text'", {}},
      {"class_name: 'android.widget.TextView' nth: 2", {3}},
      {"content_desc_contains: 'label'", {7}},
      {"hint: 'User name'", {2}},
      {"package: 'app'", {0}},
      {"enabled: false", {5}},
      {"clickable: false class_name: 'View'", {7}},
      {"text_regex: '(?i)^never'", {1}},
      {"xpath: '//node[@clickable=\"true\"]/node'", {6}},
      {"xpath: '//*[@text=\"pw\"]'", {}},
      {"role: 'input'", {2, 4}},
      {"role: 'password'", {4}},
      {"role: 'switch'", {7}},
      {"role: 'checkbox'", {7}},
      {"inside { clickable: true }", {6}},
      {"containing { text_contains: 'use' }", {0, 5}},
      {"role: 'input' right_of { text: 'whenever' }", {4}},
      {"role: 'text' left_of { role: 'password' }", {3}},
      {"role: 'text' below { text: 'Never' }", {3}},
      {"role: 'input' above { clickable: true }", {4}},
      {"role: 'input' below { text: 'Never' }", {}}};
  const ScenePtr scene = Form();
  for (const auto& [selector, nodes] : cases) {
    EXPECT_EQ(Compiled(selector).Match(*scene)->nodes, nodes) << selector;
  }
}

TEST(SelectorTest, LocatorsAreLooserThanFields) {
  const std::pair<const char*, std::vector<NodeId>> cases[] = {
      {"text=never", {1, 3}},        {"text=\"never\"", {1}},
      {"text=don't use wi-fi", {6}}, {"text=use,role=button", {5}},
      {"text=flutter", {7}},         {"label=user", {2}},
      {"testid=username", {2}},      {"role=button >> class=TextView", {6}},
      {"role=input,nth=2", {4}},     {"role=input,nth=3", {}}};
  const ScenePtr scene = Form();
  for (const auto& [locator, nodes] : cases) {
    EXPECT_EQ(ByLocator(locator).Match(*scene)->nodes, nodes) << locator;
  }
}

TEST(SelectorTest, OnlyUnboundedWorkIsSlow) {
  EXPECT_FALSE(Compiled("text_regex: '^Sign (in|up)$'").slow());
  EXPECT_TRUE(Compiled("text_regex: 'a[ab]{1000}c'").slow());
  EXPECT_TRUE(Compiled("inside { locator: 'xpath=//node' }").slow());
}

TEST(SelectorTest, RefusesMistakesAndNamesTheField) {
  std::string deep = "text: 'a'";
  for (int i = 0; i < 16; ++i) deep = absl::StrCat("inside { ", deep, " }");
  const std::pair<std::string, const char*> cases[] = {
      {"", "selector: give at least one criterion"},
      {"nth: 1", "selector: give at least one criterion"},
      {"text: 'a' inside {}", "selector.inside: give at least one"},
      {"text: 'a' nth: 0", "selector.nth"},
      {"role: 'buton'", "selector.role: unknown role `buton`"},
      {"text_regex: '(a'", "selector.text_regex: bad regex: missing )"},
      {"xpath: '//node[@a='", "selector.xpath: bad XPath at offset 10"},
      {"xpath: 'count(//node)'", "must select nodes"},
      {"below { locator: 'xpath=//[' }", "selector.below.locator: bad XPath"},
      {"text: '" + std::string(4097, 'a') + "'", "4 KiB"},
      {deep, "at most 16 levels"}};
  for (const auto& [selector, words] : cases) {
    EXPECT_THAT(Selector::Compile(Proto<v1::Selector>(selector), "selector"),
                FailsWith(v1::REASON_INVALID_ARGUMENT, words));
  }
}

}  // namespace
}  // namespace uiwire::service::test
