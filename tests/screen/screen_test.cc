#include "service/screen/document.h"
#include "service/screen/element.h"
#include "service/screen/image.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

std::string Utf16(const std::string& utf8, bool big_endian) {
  std::string bytes;
  const auto add = [&](char32_t unit) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  };
  for (absl::string_view rest = utf8; !rest.empty();) {
    const char32_t c = TakeCharacter(rest);
    if (c > 0xFFFF) add(0xD800 + ((c - 0x10000) >> 10));
    add(c > 0xFFFF ? 0xDC00 + (c & 0x3FF) : c);
  }
  return bytes;
}

std::string NestedNodes(int levels) {
  std::string xml;
  for (int i = 0; i < levels; ++i) xml += "<node>";
  for (int i = 0; i < levels; ++i) xml += "</node>";
  return "<hierarchy>" + xml + "</hierarchy>";
}

TEST(ScreenTest, RepairsCharactersAndKeepsLineBreaks) {
  const std::pair<std::string, std::string> cases[] = {
      {"&#55357;&#56835;", "😃"},
      {"&#xD83D;&#xDE03;!", "😃!"},
      {"\xED\xA0\xBD\xED\xB8\x83", "😃"},
      {"&#128515;", "😃"},
      {"a&#55357;b", "a�b"},
      {"a&#0;b", "a�b"},
      {"&#x110000;", "�"},
      {"&#99999999999999;", "�"},
      {"a\xff"
       "b",
       "a�b"},
      {std::string("a\0b", 3), "a�b"},
      {"a\nb&#10;c", "a\nb\nc"},
      {"&amp;#0; &lt;", "&#0; <"}};
  for (const auto& [written, read] : cases) {
    const ScreenPtr screen =
        Must(Screen::Parse(Xml("<node text='" + written + "'/>")));
    EXPECT_EQ((*screen)[1].text, read) << written;
    EXPECT_EQ(screen->xml(), ValidUtf8(screen->xml()));
  }
}

TEST(ScreenTest, ALegalDocumentIsKeptByteForByte) {
  const std::string xml =
      Xml("\r\n<node text='a &amp; \"b\" &#128515; 日本' />");
  EXPECT_EQ(Must(Screen::Parse(xml))->xml(), xml);
}

TEST(ScreenTest, BlanksPasswordsInNodesAndXml) {
  const ScreenPtr screen = Must(Screen::Parse(Xml(
      R"(<node hint="&lt;" text='se"c&amp;ret' password="true"/><node text="kept"/>)"
      R"(<node password="true" text="hunter2"/>)")));
  EXPECT_EQ(
      screen->xml(),
      Xml(R"(<node hint="&lt;" text='' password="true"/><node text="kept"/>)"
          R"(<node password="true" text=""/>)"));
  EXPECT_EQ((*screen)[1].text, "");
  EXPECT_EQ((*screen)[2].text, "kept");
}

TEST(ScreenTest, OddBoundsAreUnsetOrExact) {
  const auto element = [](const std::string& bounds) {
    v1::Element filled;
    FillElement(*Must(Screen::Parse(Xml("<node bounds='" + bounds + "'/>"))), 1,
                filled);
    return filled;
  };
  for (const char* odd :
       {"", "[1,2]", "[a,b][c,d]", "[1,2][3,4]x", "[1,2][3,99999999999]"}) {
    EXPECT_FALSE(element(odd).has_bounds()) << odd;
  }
  EXPECT_EQ(element("[-10,-3][5,0]").bounds().center_x(), -3);
  EXPECT_FALSE(element("[50,50][10,10]").visible());
  EXPECT_FALSE(element("[0,0][0,0]").visible());
  EXPECT_TRUE(element("[-2147483648,0][2147483647,9]").visible());
}

TEST(ScreenTest, VisibleMeansOnScreenAndInsideItsList) {
  const ScenePtr scene =
      SceneOf(N("ScrollView", {0, 100, 1000, 500}, "scrollable='true'",
                N("TextView", {0, 450, 1000, 600}) +
                    N("TextView", {0, 600, 1000, 700})) +
              N("TextView", {0, 2000, 1000, 2100}) +
              N("TextView", {0, 0, 9, 9}, "displayed='false'"));
  EXPECT_EQ(scene->screen()[2].shown, (Rect{0, 450, 1000, 500}));
  for (const NodeId hidden : {3, 4, 5})
    EXPECT_FALSE(scene->screen()[hidden].visible) << hidden;
}

TEST(ScreenTest, EnforcesItsLimits) {
  EXPECT_EQ(Must(Screen::Parse(NestedNodes(1000)))->size(), 1000);
  EXPECT_THAT(Screen::Parse(NestedNodes(50'000)),
              FailsWith(v1::REASON_TOO_LARGE, "1000 levels"));
  EXPECT_THAT(Screen::Parse(std::string(17 << 20, ' ')),
              FailsWith(v1::REASON_TOO_LARGE, "16 MiB"));
}

TEST(SavedDumpTest, ReadsTheSameHoweverItWasSaved) {
  const std::string xml =
      "<?xml version='1.0' encoding='UTF-8'?>\n" + Xml("<node text='é😃\nx'/>");
  const std::string crlf =
      "<?xml version='1.0'?>\r\n" + Xml("\r\n<node text='é😃\r\nx'/>") + "\r\n";
  for (const std::string& file :
       {xml, "\xEF\xBB\xBF" + xml, crlf,
        xml + "UI hierchary dumped to: /dev/tty\n",
        "\tat x.<init>(A.java)\n" + xml, Utf16("\uFEFF" + crlf, false),
        Utf16("\uFEFF" + xml, true), Utf16(xml, false),
        "<displays><display><window>" + Xml("<node text='é😃\nx'/>") +
            "</window></display></displays>"}) {
    const ScreenPtr screen = Must(ParseSavedDump(file));
    ASSERT_EQ(screen->size(), 2) << file;
    EXPECT_EQ((*screen)[1].text, "é😃\nx") << file;
  }
}

TEST(SavedDumpTest, SaysWhyAFileCannotBeRead) {
  const std::pair<std::string, const char*> cases[] = {
      {" \n", "empty"},
      {Xml("") + "\n" + Xml(""), "several documents (2)"},
      {Xml("").substr(0, 60), "cut off"},
      {"<html></html>", "no <hierarchy>"},
      {"ERROR: could not get idle state.", "could not get idle state"},
      {Xml("<node text=x>"), "malformed at byte"}};
  for (const auto& [file, words] : cases) {
    EXPECT_THAT(ParseSavedDump(file),
                FailsWith(v1::REASON_INVALID_ARGUMENT, words));
  }
}

TEST(ImageTest, CropsAveragesAndSurvivesARoundTrip) {
  const Image stripes = {4, 1, {9, 9, 9, 0, 0, 0, 100, 200, 50, 9, 9, 9}};
  const std::string png = Must(EncodePng(Shrink(stripes, {1, 0, 3, 1}, 1)));
  EXPECT_THAT(Must(DecodePng(png)).pixels, ElementsAre(50, 100, 25));
  EXPECT_EQ(FindPng("[Warning] noise\n" + png + "\n"), png);
  EXPECT_EQ(FindPng(png.substr(0, png.size() - 1)), "");
  EXPECT_THAT(DecodePng("not a picture"),
              FailsWith(v1::REASON_BACKEND_ERROR, "bad PNG"));
}

}  // namespace
}  // namespace uiwire::service::test
