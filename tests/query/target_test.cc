#include "service/query/target.h"

#include "service/query/layout/touch_point.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

absl::StatusOr<NodeId> Choose(const ScenePtr& scene,
                              const std::string& locator) {
  const Selector selector = ByLocator(locator);
  return ChooseTarget(*scene, selector, Must(selector.Match(*scene)));
}

absl::StatusOr<Point> PointOf(const absl::StatusOr<TouchPoint>& touch) {
  RETURN_IF_ERROR(touch.status());
  return touch->point;
}

TEST(TargetTest, AWholeMatchWinsAndNothingElseIsGuessed) {
  const ScenePtr scene = SceneOf(
      N("TextView", {0, 0, 900, 90}, "text='Sign in to continue'") +
      N("Button", {0, 100, 900, 190}, "text='Sign in' resource-id='go'") +
      N("Button", {0, 2100, 900, 2190}, "text='Sign in'") +
      N("Button", {0, 2200, 900, 2290}, "text='Far'"));
  EXPECT_EQ(Must(Choose(scene, "text=sign in")), 2);
  EXPECT_THAT(
      Choose(scene, "text=sign"),
      AllOf(FailsWith(v1::REASON_AMBIGUOUS_LOCATOR, "matches 2 elements"),
            FailsWith(v1::REASON_AMBIGUOUS_LOCATOR,
                      "only this one: `testid=go`")));
  EXPECT_THAT(Choose(scene, "text=Far"),
              FailsWith(v1::REASON_NOT_ACTIONABLE, "not visible"));
  EXPECT_THAT(
      Choose(scene, "text=Sign on"),
      FailsWith(v1::REASON_ELEMENT_NOT_FOUND, "there is a Button \"Sign in\""));
}

TEST(TouchPointTest, AimsAtAClearPartOrNamesTheCover) {
  const std::string button =
      N("Button", {0, 0, 400, 100}, "clickable='true' drawing-order='2'");
  const auto point = [&](const std::string& other) {
    return PointOf(FindTouchPoint(*SceneOf(button + other), 1));
  };
  const auto cover = [](const Rect& r, const std::string& more = "") {
    return N("Button", r, "clickable='true' text='Ad' " + more);
  };
  EXPECT_EQ(Must(point("")), (Point{200, 50}));
  EXPECT_EQ(Must(point(cover({100, 0, 900, 900}))), (Point{50, 50}));
  EXPECT_THAT(point(cover({0, 0, 900, 900})),
              FailsWith(v1::REASON_NOT_ACTIONABLE, "covered by Button \"Ad\""));
  // Later in the document, but drawn first.
  EXPECT_EQ(Must(point(cover({0, 0, 900, 900}, "drawing-order='1'"))),
            (Point{200, 50}));
  // A plain overlay lets touches through.
  EXPECT_EQ(Must(point(N("FrameLayout", {0, 0, 900, 900}))), (Point{200, 50}));
}

TEST(TouchPointTest, AvoidsAButtonInsideTheRow) {
  const ScenePtr scene =
      SceneOf(N("View", {0, 0, 1000, 100}, "clickable='true'",
                N("Button", {400, 0, 1000, 100}, "clickable='true'")));
  EXPECT_EQ(Must(FindTouchPoint(*scene, 1)).point, (Point{200, 50}));
}

TEST(TouchPointTest, StaysInsideTheListThatClipsARow) {
  const ScenePtr scene =
      SceneOf(N("ListView", {0, 0, 1000, 500}, "scrollable='true'",
                N("View", {0, 480, 1000, 680}, "clickable='true'")));
  EXPECT_EQ(Must(FindTouchPoint(*scene, 2)).point, (Point{500, 490}));
}

}  // namespace
}  // namespace uiwire::service::test
