#include "absl/strings/str_join.h"
#include "tests/engine/engine_fixture.h"

namespace uiwire::service::test {
namespace {

// Every way of asking that something is not there.
constexpr const char* kAbsences[] = {
    "selector { text: 'Uploading' } condition: CONDITION_ABSENT",
    "selector { text: 'Uploading' } condition: CONDITION_HIDDEN",
    "selector { text: 'Uploading' } condition: CONDITION_COUNT count: 0",
    "selector { text: 'Here' } condition: CONDITION_COUNT count: 1",
    "selector { text: 'Uploading' } negate: true",
    "condition: CONDITION_IDLE"};

class GapTest : public EngineTest {
 protected:
  static std::string Here() {
    return N("TextView", {0, 0, 100, 100}, "text='Here'");
  }

  void ExpectGap(const std::string& xml, v1::Gap gap) {
    Show(xml);
    EXPECT_THAT(Wait("until { selector { text: 'Here' } }").get(), IsOk());
    for (const char* absence : kAbsences) {
      const int before = Captures();
      auto wait = Wait(absl::StrCat("until { ", absence, " }", kMinute));
      phone_->WaitUntil([&](State& s) { return s.captures > before + 2; });
      const auto outcome = AMinuteLater(std::move(wait));
      EXPECT_THAT(outcome, FailsWith(v1::REASON_TIMEOUT, "")) << absence;
      EXPECT_TRUE(DetailOf(outcome).details().contains("unreadable"))
          << absence;
    }
    if (gap == v1::GAP_UNREAD_WINDOW)
      return;  // A find does not ask for the list.
    EXPECT_THAT(Must(Find("selector { text: 'Here' }").get()).snapshot().gaps(),
                ElementsAre(gap));
  }
};

TEST_F(GapTest, ALockScreenShowsNoAbsence) {
  ExpectGap(
      Xml(Here() +
              N("View", {0, 0, 9, 9},
                "resource-id='com.android.systemui:id/keyguard_status_view'"),
          "com.android.systemui"),
      v1::GAP_LOCK_SCREEN);
}

TEST_F(GapTest, NorDoesAnErrorDialog) {
  ExpectGap(
      Xml(Here() + N("Button", {0, 0, 9, 9},
                     "resource-id='android:id/aerr_close' package='android'"),
          "android"),
      v1::GAP_ERROR_DIALOG);
}

TEST_F(GapTest, NorDoesTheShade) {
  ExpectGap(Xml(Here(), "com.android.systemui"), v1::GAP_NO_APP_WINDOW);
}

TEST_F(GapTest, NorDoesAnEmptyWebView) {
  ExpectGap(
      Xml(Here() +
          "<node class='android.webkit.WebView' bounds='[0,200][1000,2000]'/>"),
      v1::GAP_UNFILLED_VIEW);
}

TEST_F(GapTest, NorDoesOneWindowOfTwo) {
  phone_->With([](State& s) {
    Window popup, app;
    popup.package = app.package = "app";
    popup.bounds = {0, 500, 1000, 900};
    popup.layer = 1;
    app.bounds = {0, 0, 1000, 2000};
    app.active = true;
    s.windows = {popup, app};
  });
  ExpectGap(Xml(Here()), v1::GAP_UNREAD_WINDOW);
}

TEST_F(GapTest, AnAbsenceSaysWhetherTheWindowsWereListed) {
  Show(Xml(Here()));
  for (const bool lists : {true, false}) {
    if (!lists) phone_->With([](State& s) { s.windows.reset(); });
    for (const char* absence : kAbsences) {
      const v1::WaitResult result =
          Must(Wait(absl::StrCat("until { ", absence, " }")).get());
      EXPECT_EQ(absl::StrJoin(result.unverified(), ","), lists ? "" : "windows")
          << absence;
    }
  }
}

}  // namespace

}  // namespace uiwire::service::test
