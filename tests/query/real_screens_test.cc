#include "service/query/layout/controls.h"
#include "service/query/layout/touch_point.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

NodeId TheOne(const ScenePtr& scene, const std::string& locator) {
  return Must(ByLocator(locator).Match(*scene)).nodes.at(0);
}

std::string Page(const std::string& nodes) {
  return "<node class='android.webkit.WebView' scrollable='true' "
         "bounds='[0,0][1000,2000]'>" +
         nodes + "</node>";
}

std::string TouchOf(const std::string& nodes, const std::string& locator) {
  const ScenePtr scene = SceneOf(Page(nodes));
  const absl::StatusOr<TouchPoint> touch =
      FindTouchPoint(*scene, TheOne(scene, locator), Touch::kTap);
  return !touch.ok()            ? "refused"
         : touch->maybe_covered ? "unverified"
                                : absl::StrCat(touch->point.x);
}

TEST(RealScreensTest, AControlIsDisabledThoughItIsNotMarkedClickable) {
  const std::string pay = N("TextView", {400, 20, 600, 80}, "text='Pay'");
  const auto is_enabled = [](const std::string& nodes, const char* locator) {
    return Satisfies(SceneOf(nodes),
                     absl::StrCat("selector { locator: '", locator,
                                  "' } condition: CONDITION_ENABLED"));
  };
  // React Native's, and Flutter's with a wrapper for its id.
  EXPECT_FALSE(is_enabled(
      N("ViewGroup", {0, 0, 1000, 100}, "enabled='false'", pay), "text=Pay"));
  EXPECT_FALSE(is_enabled(N("View", {0, 0, 1000, 100}, "resource-id='pay'",
                            N("Button", {0, 0, 1000, 100}, "enabled='false'")),
                          "testid=pay"));
  // A whole page's pull to refresh, and a date field whose layout takes the
  // tap.
  EXPECT_TRUE(is_enabled(
      N("ViewGroup", {0, 0, 1000, 2000}, "enabled='false'", pay), "text=Pay"));
  EXPECT_TRUE(is_enabled(
      N("View", {0, 0, 1000, 100}, "resource-id='day' clickable='true'",
        N("EditText", {0, 0, 1000, 100}, "enabled='false'")),
      "testid=day"));
}

TEST(RealScreensTest, AWebPagesFixedHeaderIsOverWhatFollowsIt) {
  const std::string basket =
      N("Button", {400, 40, 960, 180}, "text='Basket' clickable='true'");
  const std::string header = N("View", {0, 0, 1000, 220}, "", basket);
  const std::string body =
      N("View", {0, 0, 1000, 2000}, "",
        N("View", {40, 30, 980, 200}, "text='Returns' clickable='true'"));
  EXPECT_EQ(TouchOf(header + body, "text=Basket"), "680");
  EXPECT_EQ(TouchOf(header + body, "text=Returns"), "unverified");
  // With no node for the header, the touch at least keeps clear of its button.
  EXPECT_EQ(TouchOf(basket + body, "text=Returns"), "220");
  EXPECT_EQ(
      TouchOf(header + body + N("View", {0, 0, 1000, 2000}, "clickable='true'"),
              "text=Basket"),
      "refused");
}

TEST(RealScreensTest, AnInlineImageIsNoPartOfALabel) {
  EXPECT_EQ(TheOne(SceneOf(N("Button", {0, 0, 9, 9}, "text='\uFFFC Add card'")),
                   "text=\"Add card\""),
            1);
}

TEST(RealScreensTest,
     XPathTakesAppiumsNamesAndRefusesAnAttributeThatNoNodeHas) {
  const ScenePtr scene =
      SceneOf(N("Button", {0, 0, 9, 9}, "content-desc='Go'") +
              N("Bar$Tab", {0, 0, 9, 9}));
  for (const char* path :
       {"//android.widget.Button", "//Button", "//*[contains(name(),'Button')]",
        "//*[@label='Go']", "/hierarchy/android.widget.FrameLayout/node[1]"})
    EXPECT_EQ(TheOne(scene, std::string("xpath=") + path), 1) << path;
  EXPECT_EQ(TheOne(scene, "xpath=//android.widget.Bar.Tab"), 2);
  EXPECT_THAT(Selector::Compile(
                  Proto<v1::Selector>("xpath: '//*[@contentDescription]'"), "s")
                  .status(),
              FailsWith(v1::REASON_INVALID_ARGUMENT,
                        "no node has @contentDescription"));
  EXPECT_THAT(
      Selector::Compile(Proto<v1::Selector>("xpath: '//Button[text()]'"), "s")
          .status(),
      FailsWith(v1::REASON_INVALID_ARGUMENT, "no node has text()"));
}

}  // namespace

}  // namespace uiwire::service::test
