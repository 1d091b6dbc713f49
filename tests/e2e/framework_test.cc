// Android's own widgets, which the simulator does not have.
#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

class FrameworkTest : public ServiceTest {
 protected:
  void SetUp() override {
    if (!BeginOnFramework()) GTEST_SKIP() << "./dev framework runs this";
    Sim("screen widgets");
  }

  void Tap(const std::string& locator) {
    Must(Act("tap { " + On(locator) + "}"));
  }
  auto AwaitText(const std::string& text) {
    return Wait("until { selector { " + Text(text) + "} }");
  }
};

TEST_F(FrameworkTest, AMaskedFieldAndAnyUnicodeAreReadBack) {
  EXPECT_THAT(
      Must(Act("fill { " + On("label=Phone") + Text("5551234567") + "}"))
          .unverified(),
      IsEmpty());
  EXPECT_EQ(Only("testid=phone").text(), "(555) 123-4567");
  Must(Act("fill { " + On("label=Message") + Text("Zoë\n你好") + "}"));
  Must(Act("type { " + On("testid=message") + Text(" 👋") + "}"));
  Must(Act("type { " + Text("!") + "}"));
  EXPECT_EQ(Only("testid=message").text(), "Zoë\n你好 👋!");
}

TEST_F(FrameworkTest, ASliderIsSetAndReadBack) {
  EXPECT_THAT(Must(Act("set_value { " + On("label=Volume") + "value: '75' }"))
                  .unverified(),
              IsEmpty());
  EXPECT_EQ(Only("role=slider").text(), "75");
  EXPECT_THAT(Act("set_value { " + On("label=Volume") + "value: '500' }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "100"));
}

TEST_F(FrameworkTest, ALinkInsideATextIsTappedByItsWords) {
  if (const char* level = std::getenv("UIWIRE_FRAMEWORK_LEVEL");
      level && std::isdigit(*level) && std::stoi(level) < 34)
    GTEST_SKIP()
        << "before Android 14, asking where a link is can crash the app";
  for (const std::string words : {"Terms", "Privacy policy of this demo app"}) {
    Tap("text=" + words);
    EXPECT_THAT(AwaitText("Opened " + words), IsOk());
  }
}

TEST_F(FrameworkTest, PopupsAndDialogsAreReadAndTouched) {
  Tap("testid=popup");
  Tap("text=Got it");
  EXPECT_THAT(AwaitText("tap on Got it"), IsOk());
  Tap("testid=menu");
  Tap("text=Share");
  EXPECT_THAT(AwaitText("Chose Share"), IsOk());
  Tap("testid=dialog");
  Must(AwaitText("Delete it?"));
  EXPECT_THAT(Act("tap { " + On("testid=shout") + "}", kSoon), Not(IsOk()));
  Tap("text=\"Delete\"");
  EXPECT_THAT(AwaitText("Deleted"), IsOk());
}

TEST_F(FrameworkTest, AToastComesAndGoesByNotices) {
  Sim("screen playground");
  const std::string pushed =
      " poll_interval { seconds: 30 } timeout { seconds: 20 }";
  EXPECT_THAT(Wait("until { selector { text: 'Saved' } }" + pushed,
                   [&](const v1::WaitProgress& progress) {
                     if (progress.poll_count() == 1) Tap("testid=toast");
                   }),
              IsOk());
  EXPECT_THAT(
      Wait("until { selector { text: 'Saved' } condition: CONDITION_ABSENT }" +
           pushed),
      IsOk());
}

TEST_F(FrameworkTest,
       EachRecycledRowComesOutFromUnderTheBarAndIsTheOneFlipped) {
  Sim("screen settings");
  for (const std::string row :
       {"Vibration", "Backups", "Developer mode", "Hotspot"}) {
    Must(Act("scroll_to { " + On("text=" + row) + "}"));
    Must(Act("set_checked { " + On("text=" + row) + "checked: true }"));
    EXPECT_TRUE(Only("text=" + row + ",role=switch").checked());
  }
}

}  // namespace
}  // namespace uiwire::service::test
