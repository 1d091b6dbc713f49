#include "service/screen/image.h"
#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

TEST_P(ConformanceTest, DumpGivesTheDocumentAndItsNodes) {
  const v1::DumpResponse dump = Must(Dump("include_nodes: true"));
  EXPECT_EQ(dump.serial(), phone_->serial());
  EXPECT_THAT(dump.xml(),
              AllOf(StartsWith("<?xml"),
                    testing::EndsWith(ios() ? "</XCUIElementTypeApplication>\n"
                                            : "</hierarchy>")));
  EXPECT_EQ(dump.node_count(), LoginNodes());
  ASSERT_THAT(dump.nodes(), SizeIs(LoginNodes()));
  EXPECT_EQ(dump.nodes(0).parent(), -1);
  EXPECT_EQ(dump.nodes(6).parent(), 1);
  EXPECT_EQ(dump.nodes(6).depth(), 2);
  EXPECT_EQ(v1::Driver_Name(dump.snapshot().driver()),
            "DRIVER_" + absl::AsciiStrToUpper(GetParam()));

  const v1::DumpResponse top = Must(Dump("include_nodes: true max_depth: 1"));
  EXPECT_THAT(top.nodes(), SizeIs(LoginNodes() - 5));
  EXPECT_TRUE(top.truncated());
}

TEST_P(ConformanceTest, FindCountsAllMatchesAndReturnsUpToItsLimit) {
  const v1::Element submit =
      Must(Find("selector { text: 'Sign in' enabled: false }")).elements(0);
  EXPECT_EQ(submit.resource_id(),
            ios() ? "submit" : "com.example.demo:id/submit");
  EXPECT_EQ(submit.role(), "button");
  EXPECT_EQ(submit.bounds().center_y(), 1170);

  Sim("screen feed");
  const v1::FindResponse found =
      Must(Find("selector { text: 'Open' } limit: 3 include_locators: true"));
  EXPECT_EQ(found.match_count(), 49);
  EXPECT_EQ(found.returned_count(), 3);
  EXPECT_TRUE(found.truncated());
  EXPECT_EQ(Only(found.elements(2).locator()).bounds().top(),
            found.elements(2).bounds().top());
}

// iOS cannot report a tree this deep; ios_test.cc has what happens there.
TEST_P(AndroidConformanceTest, ADeepTreeIsSearchedToTheBottom) {
  Sim("screen deep");
  EXPECT_EQ(Only("testid=bottom").text(), "Rock bottom");
}

TEST_P(ConformanceTest, ScreenTextArrivesAsItIs) {
  const std::string text = "😃 <a href=\"x\"> 'ERROR: Killed' &\nnext\t日本";
  Sim("screen feed");
  phone_->Control({"banner", text});
  EXPECT_EQ(Only("testid=banner").text(), text);
}

TEST_P(ConformanceTest, MapListsControlsThatItsRefsAndLocatorsFind) {
  std::vector<std::string> seen;
  const v1::MapResponse map = Must(Map());
  for (const v1::MapEntry& entry : map.entries()) {
    seen.push_back(entry.label() + "/" + entry.role());
    EXPECT_EQ(Only(entry.ref()).resource_id(), entry.element().resource_id());
    EXPECT_EQ(Only(entry.locator()).resource_id(),
              entry.element().resource_id());
  }
  EXPECT_THAT(seen, ElementsAre("Email/input", "Password/password",
                                "Remember me/checkbox", "Sign in/button"));
}

TEST_P(ConformanceTest, ScreenshotsScaleCropAndFitTheReply) {
  Sim("fault screencap-warning");
  EXPECT_EQ(Must(DecodePng(Must(Screenshot("")).image())).height, 2400);

  const v1::ScreenshotResponse button =
      Must(Screenshot("selector { resource_id: 'submit' } max_width: 492"));
  EXPECT_EQ(button.height(), 70);
  EXPECT_EQ(button.scale(), 0.5);
  EXPECT_EQ(Must(DecodePng(button.image())).pixels[3 * (35 * 492 + 30)],
            200);  // Disabled grey.

  const v1::ScreenshotResponse small =
      Must(Screenshot("format: IMAGE_FORMAT_JPEG max_reply_bytes: 8000"));
  EXPECT_THAT(small.image(), StartsWith("\xFF\xD8"));
  EXPECT_LE(small.ByteSizeLong(), 8000);
  EXPECT_LT(small.scale(), 1);

  Sim("fault screencap-empty");
  EXPECT_THAT(Screenshot(""),
              FailsWith(v1::REASON_BACKEND_ERROR, "no whole picture"));
}

INSTANTIATE_TEST_SUITE_P(Drivers, ConformanceTest,
                         testing::Values("uiautomator", "uiautomator2", "agent",
                                         "wda"),
                         [](const auto& driver) { return driver.param; });
INSTANTIATE_TEST_SUITE_P(Drivers, AndroidConformanceTest,
                         testing::Values("uiautomator", "uiautomator2",
                                         "agent"),
                         [](const auto& driver) { return driver.param; });

TEST_F(ServiceTest, ASavedDumpNeedsNoDevice) {
  v1::FindRequest request =
      Proto<v1::FindRequest>("selector { resource_id: 'email' }");
  request.set_saved_dump(Must(Dump()).xml());
  phone_->Unplug();
  EXPECT_EQ(Must(rig_.Call(&Ui::Find, request)).match_count(), 1);
  request.set_saved_dump(std::string(20 << 20, 'x').insert(0, "<hierarchy>") +
                         "</hierarchy>");
  EXPECT_THAT(rig_.Call(&Ui::Find, request),
              FailsWith(v1::REASON_TOO_LARGE, "16 MiB"));
}

TEST_F(ServiceTest, AReplyOverItsLimitIsTooLarge) {
  EXPECT_THAT(Dump("max_reply_bytes: 100"),
              FailsWith(v1::REASON_TOO_LARGE, "max_reply_bytes"));
}

TEST_F(ServiceTest, AfterWarmUpNoStreamIsOpenedAndNoFileIsLeft) {
  const auto stale =
      phone_->home().root / "data/local/tmp/uiwire-left-behind.xml";
  std::filesystem::copy_file(UIWIRE_SOURCE_DIR "/CMakeLists.txt", stale);
  Must(Dump());
  const int warm = Streams();
  for (const char* fault :
       {"null-root", "cut-off", "illegal-character", "killed-after-xml"}) {
    Sim(absl::StrCat("fault ", fault, " 1"));
    Must(Act("tap { target { resource_id: 'remember' } }"));
  }
  Must(Act("tap { point { x: 5 y: 5 } }"));
  EXPECT_EQ(Streams(), warm);
  EXPECT_TRUE(std::filesystem::is_empty(stale.parent_path()));
}

class OldPhoneTest : public ServiceTest {
  void SetUp() override { Begin({.sdk = 23}); }
};

TEST_F(OldPhoneTest, ReadsAndActsWithoutShellV2) {
  Sim("fault miui-noise");
  Must(Act("fill { target { resource_id: 'email' } text: 'it\\'s $me' }"));
  EXPECT_EQ(Only("testid=email").text(), "it's $me");
  Must(Act("press { key: 'home' }"));
  Must(Act("open_app { package: 'com.example.demo' }"));
  EXPECT_EQ(Must(Screenshot("")).width(), 1080);
  EXPECT_THAT(Act("drag { point {} to_point { x: 9 } }"),
              FailsWith(v1::REASON_UNSUPPORTED, "draganddrop"));
  Sim("fault never-idle");
  EXPECT_THAT(Dump(), FailsWith(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "idle"));
}

TEST_F(OldPhoneTest, ACommandThatWouldAbortTheAdbServerIsNotSent) {
  EXPECT_THAT(Act("open_url { url: 'https://example.com/" +
                  std::string(4060, 'a') + "' }"),
              FailsWith(v1::REASON_TOO_LARGE, "4095"));
  EXPECT_THAT(Dump(), IsOk());
}

TEST_F(ServiceTest, ASavedDumpGivesTheSameTreeAndLocators) {
  auto request =
      Proto<v1::DumpRequest>("include_nodes: true include_locators: true");
  const v1::DumpResponse live = Must(rig_.Call(&Ui::Dump, request));
  request.set_saved_dump(live.xml());
  const int captures = Captures();
  const v1::DumpResponse saved = Must(rig_.Call(&Ui::Dump, request));
  EXPECT_EQ(Captures(), captures);
  ASSERT_EQ(saved.nodes_size(), live.node_count());
  for (const v1::Node& node : saved.nodes()) {
    EXPECT_EQ(Only(node.element().locator()).bounds().DebugString(),
              node.element().bounds().DebugString());
  }
}

}  // namespace
}  // namespace uiwire::service::test
