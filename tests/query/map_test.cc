#include "absl/strings/str_join.h"
#include "service/query/screen_map.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

std::vector<std::string> MapLines(const ScenePtr& scene) {
  v1::MapResponse map;
  FillMap(*scene, map);
  std::vector<std::string> lines;
  for (const v1::MapEntry& entry : map.entries()) {
    lines.push_back(absl::StrCat(entry.label(), "|", entry.role(), "|",
                                 absl::StrJoin(entry.states(), ","), "|",
                                 entry.locator()));
  }
  return lines;
}

std::string MailRow(int top, const std::string& subject) {
  return N("LinearLayout", {0, top, 1000, top + 100},
           "clickable='true' resource-id='row'",
           N("TextView", {0, top, 800, top + 100}, "text='" + subject + "'") +
               N("ImageButton", {900, top, 1000, top + 100},
                 "clickable='true' content-desc='Delete'"));
}

std::string Inbox(const std::string& rows) {
  return N("ListView", {0, 0, 1000, 2000}, "scrollable='true'", rows);
}

TEST(MapTest, NamesRowsByTheirWordsAndNotListsByTheirRows) {
  EXPECT_THAT(
      MapLines(SceneOf(Inbox(MailRow(0, "Hello") + MailRow(100, "Bills")))),
      ElementsAre(
          "|list||class=ListView", R"(Hello|button||text="Hello",role=button)",
          R"(Delete|button||text="Hello",role=button >> label="Delete")",
          R"(Bills|button||text="Bills",role=button)",
          R"(Delete|button||text="Bills",role=button >> label="Delete")"));
}

TEST(MapTest, MergesStackedNodesAndKeepsNeighboursApart) {
  EXPECT_THAT(
      MapLines(SceneOf(
          N("View", {0, 0, 200, 100}, "clickable='true' content-desc='Back'",
            N("View", {1, 1, 199, 99}, "clickable='true' resource-id='back'")) +
          N("View", {200, 0, 400, 100},
            "clickable='true' enabled='false' text='Next'"))),
      ElementsAre("Back|button||testid=back",
                  R"(Next|button|disabled|text="Next")"));
}

TEST(MapTest, ARowAndTheSwitchItFlipsAreOneControl) {
  EXPECT_THAT(
      MapLines(SceneOf(N("LinearLayout", {0, 0, 1000, 200}, "clickable='true'",
                         N("TextView", {0, 0, 800, 100}, "text='Wi-Fi'") +
                             N("Switch", {900, 0, 1000, 20},
                               "checkable='true' checked='true' text='ON'")))),
      ElementsAre(R"(Wi-Fi|switch|checked|text="Wi-Fi",role=switch)"));
}

TEST(MapTest, CleansAndShortensLabels) {
  std::string long_label;
  for (int i = 0; i < 70; ++i) long_label += "語";
  EXPECT_THAT(MapLines(SceneOf(N("Button", {0, 0, 9, 9},
                                 "clickable='true' resource-id='a' "
                                 "text='Home&#10;Home&#10;&lt;b>New&lt;/b>'") +
                               N("Button", {0, 20, 9, 29},
                                 "clickable='true' resource-id='b' text='" +
                                     long_label + "'"))),
              ElementsAre("Home, New|button||testid=a",
                          long_label.substr(0, 59 * 3) + "…|button||testid=b"));
}

TEST(RefTest, FollowsItsElementAndNeverMovesToARecycledRow) {
  const auto refs = std::make_shared<RefTable>(100);
  const ScenePtr before =
      SceneOf(Inbox(MailRow(0, "Hello") + MailRow(100, "Bills")), refs);
  const std::string delete_hello = refs->RefFor(*before, 4);
  const std::string delete_bills = refs->RefFor(*before, 7);
  EXPECT_EQ(refs->RefFor(*before, 4), delete_hello);

  const ScenePtr after =
      SceneOf(Inbox(MailRow(0, "Bills") + MailRow(100, "Party")), refs);
  EXPECT_THAT(ByLocator(delete_bills).Match(*after)->nodes, ElementsAre(4));
  const Matches stale = Must(ByLocator(delete_hello).Match(*after));
  EXPECT_THAT(stale.nodes, IsEmpty());
  EXPECT_THAT(StaleRefError(stale),
              FailsWith(v1::REASON_STALE_REF, "no longer"));
}

TEST(RefTest, AFieldKeepsItsRefAsItIsFilled) {
  const auto refs = std::make_shared<RefTable>(100);
  const auto field = [&](const std::string& text) {
    return refs->RefFor(
        *SceneOf(N("EditText", {0, 0, 9, 9}, "text='" + text + "'"), refs), 1);
  };
  EXPECT_EQ(field("Email"), field("ada@example.com"));
}

TEST(RefTest, AForgottenNumberIsNotGivenAgain) {
  const auto refs = std::make_shared<RefTable>(1);
  const ScenePtr scene = SceneOf(Inbox(MailRow(0, "Hello")), refs);
  EXPECT_EQ(refs->RefFor(*scene, 1), "@e1");
  EXPECT_EQ(refs->RefFor(*scene, 2), "@e2");
  EXPECT_EQ(refs->RefFor(*scene, 1), "@e3");
  EXPECT_TRUE(ByLocator("@e1").Match(*scene)->unknown_ref);
}

}  // namespace
}  // namespace uiwire::service::test
