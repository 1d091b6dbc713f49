// Small screens, in tests/cases, that are shaped like real apps'.

#include "service/query/condition.h"
#include "service/query/field_text.h"
#include "service/query/layout/touch_point.h"
#include "service/query/screen_map.h"
#include "service/query/target.h"
#include "service/screen/document.h"
#include "service/screen/system_screens.h"
#include "tests/sim/process.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

ScenePtr Parsed(const std::string& xml) {
  return std::make_shared<Scene>(Must(ParseSavedDump(xml)));
}

ScenePtr Case(const std::string& name) {
  return Parsed(
      sim::ReadWholeFile(UIWIRE_SOURCE_DIR "/tests/cases/" + name + ".xml"));
}

absl::StatusOr<TouchPoint> Aim(const ScenePtr& scene,
                               const std::string& locator) {
  const Selector selector = ByLocator(locator);
  ASSIGN_OR_RETURN(const NodeId id, ChooseTarget(*scene, selector,
                                                 Must(selector.Match(*scene))));
  return FindTouchPoint(*scene, id);
}

std::vector<std::string> LabelsAndLocators(const ScenePtr& scene) {
  v1::MapResponse map;
  FillMap(*scene, map);
  std::vector<std::string> lines;
  for (const v1::MapEntry& entry : map.entries())
    lines.push_back(entry.label() + "|" + entry.locator());
  return lines;
}

TEST(CaseTest, AButtonBelowTheUsableHeightIsVisible) {
  const ScenePtr scene = Case("below_usable_height_tap");
  EXPECT_EQ(Must(Aim(scene, "text=OK")).point, (Point{870, 2260}));
  EXPECT_FALSE(
      Satisfies(scene, "selector { text: 'OK' } condition: CONDITION_HIDDEN"));
  EXPECT_THAT(LabelsAndLocators(scene), SizeIs(1));
}

TEST(CaseTest, ARootThatWasCutHidesOnlyWhatIsOffTheDisplay) {
  const auto visible = [](const std::string& size, const Rect& root,
                          const Rect& label) {
    return Parsed("<hierarchy " + size + ">" +
                  N("FrameLayout", root, "",
                    N("ListView", root, "scrollable='true'",
                      N("TextView", label))) +
                  "</hierarchy>")
        ->screen()[2]
        .visible;
  };
  EXPECT_TRUE(visible("width='1080' height='2176'", {0, 0, 1080, 2176},
                      {182, 2181, 321, 2238}));
  EXPECT_TRUE(visible("width='2176' height='1080'", {0, 0, 2176, 1080},
                      {2181, 182, 2238, 321}));
  EXPECT_FALSE(visible("width='1080' height='2176'", {0, 0, 1080, 2176},
                       {182, 2500, 321, 2600}));
  EXPECT_FALSE(visible("width='1080' height='2176'", {0, 0, 1080, 2000},
                       {182, 2181, 321, 2238}));
}

TEST(CaseTest, ThePageOnTopWins) {
  const ScenePtr scene = Case("stack_twin_is_covered");
  const Selector next = ByLocator("text=Next");
  EXPECT_EQ(Must(ChooseTarget(*scene, next, Must(next.Match(*scene)))), 7);
  EXPECT_THAT(LabelsAndLocators(scene),
              ElementsAre(StartsWith("Address|"), StartsWith("Next|"),
                          StartsWith("Address help|")));
  // A page that is not marked clickable wins too, and what is only beneath it
  // is in doubt.
  const auto page = [](int top, const std::string& more) {
    return N(
        "View", {0, 0, 1000, 2000}, "",
        N("Button", {0, top, 1000, top + 100}, "clickable='true' text='Next'") +
            more);
  };
  const ScenePtr plain = SceneOf(
      page(1500, N("Button", {0, 0, 90, 90}, "text='Help'")) + page(900, ""));
  EXPECT_EQ(Must(Aim(plain, "text=Next")).point.y, 950);
  EXPECT_TRUE(Must(Aim(plain, "text=Help")).maybe_covered);
}

TEST(CaseTest, ATouchKeepsClearOfASheetOrABarOrSaysThatItCannot) {
  const TouchPoint scrim =
      Must(Aim(Case("scrim_tap_misses_the_sheet"), "label=Close sheet"));
  EXPECT_TRUE(scrim.point.y < 700 && !scrim.maybe_covered);
  EXPECT_TRUE(
      Must(Aim(Case("snackbar_is_not_tapped"), "text=Go")).maybe_covered);
  EXPECT_TRUE(
      Must(Aim(Case("row_under_plain_bar_is_not_tapped_there"), "text=Item 10"))
          .maybe_covered);
  const ScenePtr overlay =
      SceneOf(N("Button", {0, 900, 1000, 1100}, "clickable='true' text='Go'") +
              N("FrameLayout", {0, 0, 1000, 2000}, "",
                N("ImageButton", {900, 0, 1000, 100}, "clickable='true'")));
  EXPECT_FALSE(Must(Aim(overlay, "text=Go")).maybe_covered);
}

TEST(CaseTest, OtherWindowsCoverTheAppAndAreSearchedOnlyWhenNamed) {
  const auto window = [](const std::string& attributes,
                         const std::string& nodes) {
    return "<window " + attributes + "><hierarchy>" + nodes +
           "</hierarchy></window>";
  };
  const ScenePtr scene = Parsed(
      "<displays><display id='0'>" +
      window("type='TYPE_INPUT_METHOD' layer='2' bounds='[0,1500][1000,2000]'",
             N("View", {0, 1500, 1000, 2000}, "package='ime' text='Send'")) +
      window("type='TYPE_APPLICATION' layer='0' active='true'",
             N("Button", {0, 1400, 1000, 1900}, "package='app' text='Send'")) +
      "</display></displays>");
  EXPECT_EQ(AppInFront(scene->screen()), "app");
  EXPECT_EQ(Must(Aim(scene, "text=Send")).point.y, 1450);
  EXPECT_THAT(Compiled("text: 'Send' window: WINDOW_KIND_KEYBOARD")
                  .Match(*scene)
                  ->nodes,
              ElementsAre(0));
}

TEST(CaseTest, WordsCompareAsAPersonSeesThem) {
  for (const auto& [name, locator] :
       {std::pair("nfd_latin", "text=\"Résumé.pdf\""),
        {"caps_german", "text=\"Schließen\""},
        {"emoji_variation_selector", "text=\"❤ Like\""},
        {"ellipsis", "text=\"Loading...\""}})
    EXPECT_THAT(ByLocator(locator).Match(*Case(name))->nodes, SizeIs(1))
        << name;
  const ScenePtr price = Case("wait_text_no_break_space");
  EXPECT_TRUE(Satisfies(price,
                        "selector { resource_id: 'v' } condition: "
                        "CONDITION_TEXT text: '12,50 €'"));
  EXPECT_THAT(Compiled("text: '12,50 €'").Match(*price)->nodes, IsEmpty());
  EXPECT_EQ(Fold("ÇIKIŞ GİRİŞ ΕΙΣΟΔΟΣ"), Fold("Çıkış giriş Είσοδος"));
  EXPECT_NE(Normalize("10²"), "102");
  EXPECT_NE(Normalize("OK"), Normalize("ok"));
}

TEST(CaseTest, AFieldIsNamedByTheWordsInOrAboveIt) {
  EXPECT_THAT(ByLocator("label=Email")
                  .Match(*Case("field_compose_label_child_by_label"))
                  ->nodes,
              ElementsAre(1));
  EXPECT_THAT(LabelsAndLocators(Case("map_names_field_by_label_above")),
              ElementsAre("Email|label=\"Email\"", "City|label=\"City\""));
}

TEST(CaseTest, ALocatorFollowsItsRow) {
  for (const std::string layout : {"RecyclerView", "LinearLayout", "flat"}) {
    const auto list = [&](const std::vector<std::string>& names) {
      std::string rows;
      int top = 200;
      for (const std::string& name : names) {
        const std::string cells =
            N("TextView", {40, top + 60, 500, top + 140},
              "text='" + name + "'") +
            (name == "Plain" ? ""
                             : N("ImageButton", {800, top + 40, 940, top + 160},
                                 "clickable='true' content-desc='Delete'"));
        rows += layout == "flat"
                    ? cells
                    : N("LinearLayout", {0, top, 1000, top + 200}, "", cells);
        top += 200;
      }
      return SceneOf(N(layout, {0, 200, 1000, 2000}, "", rows));
    };
    const std::string pears = "row=\"Pears\" >> label=\"Delete\"";
    EXPECT_THAT(LabelsAndLocators(list({"Apples", "Pears"})),
                Contains("Delete|" + pears))
        << layout;
    EXPECT_EQ(Must(Aim(list({"Figs", "Apples", "Pears"}), pears)).point.y, 700)
        << layout;
    EXPECT_EQ(Must(Aim(list({"Pears"}), pears)).point.y, 300) << layout;
    EXPECT_THAT(Aim(list({"Plain", "Apples"}), "row=Plain >> label=Delete"),
                Not(IsOk()))
        << layout;
  }
  EXPECT_EQ(Must(Aim(Case("twin_locator_follows_its_row"),
                     "row=Pears >> testid=delete"))
                .point.y,
            700);
}

TEST(CaseTest, ReadBackAllowsFormattingAndNoLoss) {
  const std::tuple<const char*, const char*, const char*, bool> cases[] = {
      {"(202) 555-0143", "2025550143", "", true},
      {"+1 2025550143", "2025550143", "+1 ", true},
      {"GB29 NWBK", "gb29nwbk", "", true},
      {"https://a.b", "a.b", "https://old", true},
      {"202555014", "2025550143", "", false},
      {"12025550143", "2025550143", "", false},
      {"oldnew", "new", "old", false},
      {"5", "-5", "", false},
      {"ab", "a b", "", false},
      {"12.00", "12", "", false}};
  for (const auto& [after, typed, before, holds] : cases)
    EXPECT_EQ(HoldsOnly(after, typed, before), holds) << after;
  EXPECT_FALSE(HoldsAppended("a-", "-", "a-"));
}

TEST(CaseTest, EveryVendorsPermissionPromptIsKnown) {
  const auto is_prompt = [](const std::string& package, const std::string& id) {
    return IsPermissionPrompt(*Must(Screen::Parse(Xml(
        N("Button", {0, 0, 9, 9}, "resource-id='x:id/" + id + "'"), package))));
  };
  for (const char* package :
       {"com.android.packageinstaller", "com.google.android.packageinstaller",
        "com.lbe.security.miui"})
    EXPECT_TRUE(is_prompt(package, "permission_allow_button")) << package;
  EXPECT_FALSE(is_prompt("com.android.packageinstaller", "ok_button"));
}

}  // namespace
}  // namespace uiwire::service::test
