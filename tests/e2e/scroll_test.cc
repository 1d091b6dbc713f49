// scroll_to on lists that behave as real apps' do.

#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

using sim::View;

// Rows of one size, which say which was last tapped.
struct ListModel {
  Rect bounds = {0, 200, 1080, 2400};
  int row_size = 200;
  int count = 40;
  bool sideways = false;
  int padding = 0;  // After the last row.
  std::function<std::string(int)> name = [](int i) {
    return absl::StrCat("Item ", absl::Dec(i, absl::kZeroPad2));
  };
  int offset = 0;
  std::string tapped;

  int MostOffset() const {
    return count * row_size + padding -
           (sideways ? bounds.width() : bounds.height());
  }

  View Build() {
    View list = {.type = "androidx.recyclerview.widget.RecyclerView",
                 .id = "list",
                 .bounds = bounds,
                 .sideways = sideways};
    list.on_scroll = [this](int by) {
      offset = std::clamp(offset + by, 0, MostOffset());
    };
    for (int i = 0; i < count; ++i) {
      const int at =
          (sideways ? bounds.left : bounds.top) + i * row_size - offset;
      const Rect row = sideways
                           ? Rect{at, bounds.top, at + row_size, bounds.bottom}
                           : Rect{bounds.left, at, bounds.right, at + row_size};
      // Only the rows on screen exist.
      if (!row.Overlaps(bounds)) continue;
      list.children.push_back(
          {.type = "android.widget.LinearLayout",
           .bounds = row,
           .on_touch = [this, i](const std::string&) { tapped = name(i); },
           .children = {sim::Label("", name(i), row)}});
    }
    return list;
  }
};

class ScrollTest : public ConformanceTest {
 protected:
  void ShowList(std::vector<View> under, std::vector<View> over) {
    under.reserve(under.size() + 1);
    ShowViews([this, under, over] {
      std::vector<View> views = under;
      views.push_back(list_.Build());
      views.insert(views.end(), over.begin(), over.end());
      return views;
    });
  }

  void ExpectToReach(const std::string& name, const std::string& options = "") {
    const std::string target = On("text=\"" + name + "\"");
    ASSERT_THAT(Act("scroll_to { " + target + options + "}"), IsOk());
    EXPECT_THAT(Must(Act("tap { " + target + "}")).unverified(), IsEmpty());
    EXPECT_EQ(phone_->With([&](PhoneState&) { return list_.tapped; }), name);
  }

  static View Control(const std::string& text, const Rect& bounds) {
    return sim::Button("", text, bounds, [] {});
  }

  ListModel list_;
};

TEST_P(ScrollTest, ARowComesOutFromUnderATabBar) {
  ShowList({}, {Control("Home", {0, 2150, 540, 2400}),
                Control("Me", {540, 2150, 1080, 2400})});
  ExpectToReach("Item 10");
}

TEST_P(ScrollTest, ARowComesOutFromUnderABarThatIsNotMarkedClickable) {
  ShowList({}, {{.bounds = {0, 2150, 1080, 2400},
                 .opaque = true,
                 .children = {Control("Pay", {780, 2190, 1040, 2350})}}});
  ExpectToReach("Item 10");
}

TEST_P(ScrollTest, ASliverIsBroughtInAndAWholeRowIsLeftAlone) {
  list_.bounds.bottom = 2210;
  ShowList({}, {});
  EXPECT_THAT(Must(Act("scroll_to { " + On("text=Item 00") + "}")).summary(),
              HasSubstr("0 swipes"));
  const v1::Bounds row =
      Must(Act("scroll_to { " + On("text=Item 10") + "}")).element().bounds();
  EXPECT_LT(row.bottom(), 2210);
}

TEST_P(ScrollTest, OneTallTextIsNotTheEnd) {
  ShowViews([this] {
    const int end = 200 + 6000 - list_.offset;
    return std::vector<View>{
        {.type = "android.widget.ScrollView",
         .bounds = list_.bounds,
         .on_scroll =
             [this](int by) {
               list_.offset = std::clamp(list_.offset + by, 0, 4100);
             },
         .children = {sim::Label("", "These terms are long.",
                                 {40, end - 6000, 1040, end}),
                      Control("Accept", {40, end, 1040, end + 200})}}};
  });
  EXPECT_THAT(Act("scroll_to { " + On("text=Accept") + "}"), IsOk());
}

TEST_P(ScrollTest, RowsThatLookAlikeAreNotTheEnd) {
  list_.row_size = 220;
  list_.count = 25;
  list_.name = [](int i) { return i == 24 ? "Last" : "Photo"; };
  ShowList({}, {});
  ExpectToReach("Last");
}

TEST_P(ScrollTest, ItWaitsForTheNextPage) {
  list_.count = 12;
  list_.padding = 200;
  ShowViews([this, loaded_at = std::make_shared<Instant>(Instant::max())] {
    if (list_.offset == list_.MostOffset())
      *loaded_at = std::min(*loaded_at, Now() + 3500ms);
    if (Now() >= *loaded_at) list_.count = 40;
    View list = list_.Build();
    const int end = 200 + list_.count * 200 - list_.offset;
    list.children.push_back({.type = "android.widget.ProgressBar",
                             .bounds = {480, end + 40, 600, end + 160}});
    return std::vector{list};
  });
  ExpectToReach("Item 20", "direction: DIRECTION_DOWN");
}

TEST_P(ScrollTest, ASwipeStartsClearOfAFloatingButton) {
  ShowList({}, {Control("New posts", {300, 1700, 780, 2000})});
  ExpectToReach("Item 15");
}

TEST_P(ScrollTest, TheListInASheetIsScrolledAndNotTheLargerOneBeneath) {
  list_.bounds.top = 1900;
  list_.row_size = 120;
  ShowList({{.type = "android.widget.ListView",
             .bounds = {0, 100, 1080, 2400},
             .on_scroll = [](int) {},
             .children = {Control("Item 07", {0, 100, 1080, 400})}},
            Control("Close sheet", sim::kDisplay)},
           {});
  ExpectToReach("Item 07");
}

TEST_P(ScrollTest, ACarouselTakesItsAxisFromItsRows) {
  list_ = {.bounds = {0, 600, 1080, 1000}, .row_size = 400, .sideways = true};
  ShowViews([this] {
    return std::vector<View>{
        {.type = "android.widget.ScrollView",
         .bounds = {0, 200, 1080, 2400},
         .on_scroll = [](int) {},
         .children = {sim::Label("", "Cards", {0, 300, 1080, 500}),
                      list_.Build()}}};
  });
  ExpectToReach("Item 04", "container { resource_id: 'list' }");
  ExpectToReach("Item 07", "direction: DIRECTION_RIGHT");
}

TEST_P(ScrollTest, PagesThatDifferByOneStringAreNotAClock) {
  ShowViews([this] {
    return std::vector<View>{
        {.type = "androidx.viewpager.widget.ViewPager",
         .bounds = list_.bounds,
         .sideways = true,
         .on_scroll = [this](int by) { list_.offset += by > 0 ? 1 : -1; },
         .children = {
             sim::Label("", list_.name(list_.offset), {40, 900, 1040, 1000})}}};
  });
  EXPECT_THAT(
      Act("scroll_to { " + On("text=Item 04") + "direction: DIRECTION_RIGHT }"),
      IsOk());
}

TEST_P(ScrollTest, TheRealEndIsStillReported) {
  list_.count = 12;
  ShowList({}, {});
  EXPECT_THAT(
      Act("scroll_to { " + On("text=Nothing") + "direction: DIRECTION_DOWN }"),
      FailsWith(v1::REASON_ELEMENT_NOT_FOUND, "at the end of the list"));
  EXPECT_THAT(Inputs(), SizeIs(3));
}

INSTANTIATE_TEST_SUITE_P(Drivers, ScrollTest,
                         testing::Values("uiautomator", "uiautomator2", "agent",
                                         "wda"),
                         [](const auto& driver) { return driver.param; });

}  // namespace
}  // namespace uiwire::service::test
