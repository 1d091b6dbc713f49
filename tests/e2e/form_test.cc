// The keyboard, fields that reformat their text, and sliders.

#include "absl/strings/ascii.h"
#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

using sim::View;

class FormTest : public ConformanceTest {
 protected:
  // For use inside ShowViews(), where the phone's lock is held.
  View Field(const std::string& id, const Rect& bounds) {
    return {.type = "android.widget.EditText",
            .id = id,
            .bounds = bounds,
            .focused = android_->app.focus == id,
            .field = &texts_[id]};
  }

  // One field, whose text `mask` rewrites after each change.
  void ShowMasked(const std::function<std::string(const std::string&)>& mask) {
    texts_["f"] = mask("");
    ShowViews([this, mask] {
      View field = Field("f", {50, 400, 1030, 540});
      field.hint = "Number";
      field.on_text_changed = [this, mask] { texts_["f"] = mask(texts_["f"]); };
      return std::vector{field};
    });
  }

  std::string Held(const std::string& id) {
    return phone_->With([&](PhoneState&) { return texts_[id]; });
  }

  bool KeyboardIsListed() {
    const v1::DumpResponse dump = Must(Dump());
    return std::ranges::any_of(dump.windows(), [](const v1::Window& window) {
      return window.kind() == v1::WINDOW_KIND_KEYBOARD &&
             window.bounds().top() == sim::kKeyboard.top;
    });
  }

  void SetUp() override {
    ConformanceTest::SetUp();
    android_ = phone_->With([](PhoneState& state) { return &state.android; });
  }

  sim::Android* android_ = nullptr;
  std::map<std::string, std::string> texts_;
};

std::string Digits(std::string text) {
  std::erase_if(text, [](char c) { return !absl::ascii_isdigit(c); });
  return text;
}

TEST_P(FormTest, NoTouchLandsOnTheKeyboardAndHidingItNeverNavigates) {
  Sim("screen playground");
  EXPECT_EQ(Must(Act("hide_keyboard {}")).summary(), "no keyboard was up");
  EXPECT_FALSE(KeyboardIsListed());
  Must(Act("fill { " + On("testid=notes") + Text("hi") + "}"));
  EXPECT_TRUE(KeyboardIsListed());
  EXPECT_THAT(Must(Map()).DebugString(), Not(HasSubstr("testid=pad")));
  EXPECT_THAT(Act("tap { " + On("testid=pad") + "}", kSoon),
              FailsWith(v1::REASON_NOT_ACTIONABLE, "hide_keyboard"));
  EXPECT_THAT(Act("tap { " + On("text=Nowhere") + "}", kSoon),
              FailsWith(v1::REASON_ELEMENT_NOT_FOUND, "hide_keyboard"));
  EXPECT_LT(Must(Act("swipe { direction: DIRECTION_UP }")).point().y(),
            sim::kKeyboard.top);
  EXPECT_EQ(Must(Act("hide_keyboard {}")).summary(), "hid the keyboard");
  Must(Act("hide_keyboard {}"));
  Must(Act("tap { " + On("testid=pad") + "}"));
  EXPECT_EQ(Only("testid=status").text(), "tap on Pad");
  EXPECT_EQ(Only("testid=notes").text(), "hi");
}

TEST_P(FormTest, ATapGoesToThePartThatTheKeyboardLeavesClear) {
  ShowViews([this] {
    return std::vector{Field("f", {50, 400, 1030, 540}),
                       sim::Button("go", "Send", {50, 1440, 1030, 1700},
                                   [this] { texts_["sent"] = "yes"; })};
  });
  Must(Act("fill { " + On("testid=f") + Text("hi") + "}"));
  Must(Act("tap { " + On("testid=go") + "}"));
  EXPECT_EQ(Held("sent"), "yes");
}

TEST_P(FormTest, AStepAfterAFillSeesWhatTheAppMadeOfTheText) {
  const auto edited = std::make_shared<std::optional<Instant>>();
  ShowViews([this, edited] {
    View field = Field("f", {50, 400, 1030, 540});
    field.on_text_changed = [edited] { *edited = Now(); };
    // An edit unticks it, three frames later.
    const View same = {
        .type = "android.widget.CheckBox",
        .id = "same",
        .bounds = {50, 600, 1030, 740},
        .checkable = true,
        .checked = !*edited || Now() < **edited + 50ms,
        .on_touch = [edited](const std::string&) { edited->reset(); }};
    return std::vector{field, same};
  });
  const v1::BatchResponse batch =
      Must(Batch("steps { act { action { fill { " + On("testid=f") + Text("a") +
                 "} } } }"
                 "steps { act { action { set_checked { " +
                 On("testid=same") + " checked: true } } } }"));
  EXPECT_THAT(batch.results(1).summary(), Not(HasSubstr("already")));
}

TEST_P(FormTest, AMaskMayAddSeparatorsButNotLoseADigit) {
  ShowMasked([](const std::string& text) {
    std::string shown = Digits(text).substr(0, 10);
    if (shown.size() > 6) shown.insert(6, "-");
    return shown.size() > 3 ? "(" + shown.insert(3, ") ") : shown;
  });
  Must(Act("fill { " + On("testid=f") + Text("202555") + "}"));
  Must(Act("type { " + On("testid=f") + Text("0143") + "}"));
  EXPECT_EQ(Held("f"), "(202) 555-0143");
  EXPECT_THAT(Act("fill { " + On("testid=f") + Text("20255501439") + "}"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "other text"));
}

TEST_P(FormTest, AFieldMayKeepItsPrefix) {
  ShowMasked([](const std::string& text) {
    return "+1 " + Digits(text.substr(absl::StartsWith(text, "+1") ? 2 : 0));
  });
  EXPECT_THAT(Act("fill { " + On("testid=f") + Text("2025550143") + "}"),
              IsOk());
  EXPECT_EQ(Held("f"), "+1 2025550143");
}

TEST_P(FormTest, APlaceholderIsNeverWrittenBack) {
  for (const std::string placeholder :
       {"name@example.com", "Tell us a little about what went wrong"}) {
    ShowViews([this, placeholder] {
      View field = Field(placeholder.substr(0, 4), {50, 400, 1030, 540});
      field.placeholder = placeholder;
      return std::vector{field};
    });
    const std::string long_text = "a line that is too long for one row, ";
    Must(Act("type { " + On("role=input") + Text(long_text) + "}"));
    Must(Act("type { " + On("role=input") + Text("abc") + "}"));
    EXPECT_EQ(Held(placeholder.substr(0, 4)), long_text + "abc");
  }
}

TEST_P(FormTest, KeysWithNoTargetFillTheBoxesOfACode) {
  android_->app.focus = "0";
  ShowViews([this] {
    std::vector<View> boxes;
    for (int i = 0; i < 6; ++i) {
      View& box = boxes.emplace_back(
          Field(absl::StrCat(i), {60 + 160 * i, 500, 200 + 160 * i, 640}));
      box.max_length = 1;
      box.on_text_changed = [this, i] {
        android_->app.focus = absl::StrCat(std::min(i + 1, 5));
      };
    }
    return boxes;
  });
  EXPECT_THAT(Must(Act("type { " + Text("482915") + "}")).unverified(),
              IsEmpty());
  EXPECT_EQ(Held("0") + Held("3") + Held("5"), "495");
  EXPECT_THAT(Act("type { " + Text("7") + "}"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "other text"));
}

TEST_P(FormTest, AFocusedFieldUnderItsCellsIsTypedIntoWithNoTouch) {
  android_->app.focus = "otp";
  ShowViews([this] {
    return std::vector{Field("otp", {60, 500, 62, 502}),
                       sim::Button("cells", "", {60, 500, 1020, 640}, [] {})};
  });
  EXPECT_FALSE(Must(Act("type { " + On("testid=otp") + Text("482915") + "}"))
                   .has_point());
  EXPECT_EQ(Held("otp"), "482915");
}

TEST_P(FormTest, ASliderIsSetByItsLabelAndReadBack) {
  texts_["volume"] = "20.0";
  ShowViews([this] {
    return std::vector<View>{sim::Label("", "Volume", {40, 800, 400, 880}),
                             {.type = "android.widget.SeekBar",
                              .id = "volume",
                              .bounds = {40, 900, 1040, 1000},
                              .text = texts_["volume"],
                              .on_value = [this](const std::string& to) {
                                texts_["volume"] = absl::StrCat(
                                    std::min(std::stoi(to), 80), ".0");
                              }}};
  });
  const auto set = [&](const char* value) {
    return Act(absl::StrCat("set_value { ", On("text=\"Volume\",nth=1"),
                            "value: '", value, "' }"));
  };
  if (GetParam() == std::string("uiautomator")) {
    EXPECT_THAT(set("70"), FailsWith(v1::REASON_UNSUPPORTED, "uiautomator2"));
    return;
  }
  Must(set("70"));
  EXPECT_EQ(Held("volume"), "70.0");
  EXPECT_THAT(Must(set("70")).summary(), HasSubstr("already"));
  EXPECT_THAT(set("95"), FailsWith(v1::REASON_NOT_CONFIRMED, "shows \"80"));
  EXPECT_THAT(set("loud"),
              FailsWith(v1::REASON_NOT_ACTIONABLE, "not a number"));
}

INSTANTIATE_TEST_SUITE_P(Drivers, FormTest,
                         testing::Values("uiautomator", "uiautomator2", "agent",
                                         "wda"),
                         [](const auto& driver) { return driver.param; });

TEST_P(AndroidConformanceTest, ANumberPickerIsSteppedToItsEntry) {
  const auto hour = std::make_shared<std::string>("7");
  ShowViews([hour] {
    View wheel = {.type = "android.widget.NumberPicker",
                  .id = "hour",
                  .bounds = {400, 600, 680, 1200}};
    const int now = std::stoi(*hour);
    const auto neighbour = [&](int value, int top) {
      return sim::Button("", absl::StrCat(value), {400, top, 680, top + 200},
                         [hour, value] { *hour = absl::StrCat(value); });
    };
    if (now > 5) wheel.children.push_back(neighbour(now - 1, 600));
    wheel.children.push_back({.type = "android.widget.EditText",
                              .bounds = {400, 800, 680, 1000},
                              .field = hour.get()});
    if (now < 9) wheel.children.push_back(neighbour(now + 1, 1000));
    return std::vector{wheel};
  });
  Must(Act("set_value { " + On("testid=hour") + "value: '5' }"));
  EXPECT_EQ(Only("role=input").text(), "5");
  EXPECT_THAT(Act("set_value { " + On("testid=hour") + "value: '12' }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "no such entry"));
}

}  // namespace
}  // namespace uiwire::service::test
