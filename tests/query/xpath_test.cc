#include "service/query/xpath/xpath.h"

#include <random>

#include "pugixml.hpp"
#include "service/base/stop_check.h"
#include "service/query/regex.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

// Makes screens and expressions at random.
class XPathMaker {
 public:
  explicit XPathMaker(int seed) : random_(seed) {}

  std::string Nodes(int depth) {
    std::string nodes;
    for (int i = 0, count = depth == 0 ? 0 : 1 + random_() % 3; i < count;
         ++i) {
      const std::string text = Pick({"a", "b", " a  b ", "1", "2.5", "-3", ""});
      const std::string clickable = Pick({"true", "false"});
      absl::StrAppend(&nodes, "<node index='", i, "' text='", text,
                      "' clickable='", clickable, "'>",
                      Nodes(random_() % depth), "</node>");
    }
    return nodes;
  }

  // Replaces each capital letter by what it stands for.
  std::string Expand(const std::string& pattern, int depth) {
    std::string text;
    for (const char c : pattern) {
      text += absl::ascii_isupper(c) ? Expand(Rule(c, depth), depth - 1)
                                     : std::string(1, c);
    }
    return text;
  }

 private:
  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string Rule(char symbol, int depth) {
    switch (symbol) {
      case 'A':
        return Pick({"", "ancestor::", "ancestor-or-self::", "preceding::",
                     "preceding-sibling::", "child::", "descendant::",
                     "descendant-or-self :: ", "following::",
                     "following-sibling::", "parent::", "self::"});
      case 'T':
        return Pick({"node", "node", "*", "node()", "hierarchy", "comment()"});
      case 'S':
        return depth <= 0 ? Pick({"AT", ".."})
                          : Pick({"AT", "AT[V]", "AT[V][V]", ".", ".."});
      case 'N':
        return depth <= 0 ? Pick({"AT", "@text", "@index"})
                          : Pick({"S", "S/S", "//S", "/S//S", "(N | N)",
                                  "(N)[V]", "S/@text", "@clickable"});
      default:
        if (depth <= 0)
          return Pick({"1", "2", ".5", "'a'", "\"1\"", "''", "@text", "@index",
                       "last()", "position()", "true()"});
        return Pick({"N",
                     "N",
                     "V = V",
                     "V != V",
                     "V < V",
                     "V >= V",
                     "V > V",
                     "V <= V",
                     "V or V",
                     "V and V",
                     "V + V",
                     "(V) - V",
                     "(V) * V",
                     "(V) mod 2",
                     "(V) div 2",
                     "-V",
                     "not(V)",
                     "count(N)",
                     "sum(N)",
                     "name(N)",
                     "contains(V, V)",
                     "starts-with(V, V)",
                     "string-length(V)",
                     "normalize-space(V)",
                     "concat(V, V)",
                     "substring(V, V)",
                     "substring(V, V, V)",
                     "substring-before(V, V)",
                     "substring-after(V, V)",
                     "translate(V, 'ab', 'b')",
                     "round(V)",
                     "floor(V)",
                     "ceiling(V)",
                     "number(V)",
                     "string(V)",
                     "boolean(V)"});
    }
  }

  std::mt19937 random_;
};

std::vector<NodeId> Selected(const std::string& expression,
                             const Screen& screen) {
  std::vector<NodeId> nodes =
      Must(Must(XPath::Compile(expression)).Select(screen));
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

TEST(XPathTest, SelectsWhatPugixmlDoes) {
  int with_matches = 0;
  for (int seed = 0; seed < 3000; ++seed) {
    XPathMaker maker(seed);
    const std::string xml =
        "<hierarchy rotation='0'>" + maker.Nodes(4) + "</hierarchy>";
    const std::string expression =
        maker.Expand(seed % 2 == 0 ? "//node[V]" : "//node/S/S", 1 + seed % 5);
    pugi::xml_document document;
    document.load_string(xml.c_str());
    std::vector<NodeId> expected;
    const pugi::xpath_node_set found =
        document.select_nodes(expression.c_str());
    NodeId id = 0;
    pugi::xpath_node_set all = document.select_nodes("//node");
    all.sort();
    for (const pugi::xpath_node& node : all) {
      if (std::ranges::count(found, node) > 0) expected.push_back(id);
      ++id;
    }
    ASSERT_EQ(Selected(expression, *Must(Screen::Parse(xml))), expected)
        << expression << " on " << xml;
    with_matches += !expected.empty();
  }
  EXPECT_GT(with_matches, 1000);
}

TEST(XPathTest, KnowsEveryAttributeAndCountsCharacters) {
  const ScenePtr scene =
      SceneOf(N("Button", {1, 2, 3, 4}, "text='Zoë' hint='h' checked='true'"));
  for (const char* expression :
       {"//*[@bounds='[1,2][3,4]']", "//@*[name()='hint'][.='h']",
        "/hierarchy[@rotation=0]/*/*[count(@*)=18]",
        "//node[string-length(@text)=3]", "//node[substring(@text,3)='ë']",
        "//node[translate(@text,'ë','e')='Zoe']", "//@checked[.='true']/..",
        "//a:b | //node[@class='android.widget.Button']"}) {
    EXPECT_THAT(Selected(expression, scene->screen()), ElementsAre(1))
        << expression;
  }
}

TEST(XPathTest, StopsWhenAskedAndStaysWithinItsMemory) {
  std::string rows;
  for (int i = 0; i < 2000; ++i)
    rows += N("View", {}, absl::StrCat("text='", i, "'"));
  const ScenePtr wide = SceneOf(rows);
  EXPECT_THAT(Selected("//node/following-sibling::node", wide->screen()),
              SizeIs(1999));

  const ScenePtr wordy =
      SceneOf(N("View", {}, "text='" + std::string(1 << 20, 'x') + "'"));
  std::string huge = "//node[concat(@text";
  for (int i = 0; i < 100; ++i) huge += ",@text";
  EXPECT_THAT(Must(XPath::Compile(huge + ")]")).Select(wordy->screen()),
              FailsWith(v1::REASON_TOO_LARGE, "32 MiB"));

  int checks = 0;
  const StopCheck stop([&] {
    return ++checks < 3 ? absl::OkStatus()
                        : Error(v1::REASON_CANCELLED, "enough");
  });
  EXPECT_THAT(
      Compiled("xpath: '//*[count(//*[count(//*[count(//*) > 0]) > 0]) > 0]'")
          .Match(*wide),
      FailsWith(v1::REASON_CANCELLED, "enough"));
  EXPECT_EQ(checks, 3);
}

TEST(RegexTest, LargePatternsAreSharedAndCounted) {
  const auto compile = [](int number) {
    return Regex::Compile(absl::StrCat("\\pL{1,20}", number), "field");
  };
  std::vector<Regex> in_use;
  in_use.reserve(32);
  for (int i = 0; i < 32; ++i) in_use.push_back(Must(compile(i)));
  EXPECT_THAT(compile(32), FailsWith(v1::REASON_OVERLOADED, "regexes"));
  EXPECT_EQ(Must(Must(compile(7)).Match("Zoë7")), Regex::kWhole);
  EXPECT_THAT(in_use[0].Match(std::string(1 << 20, 'a')),
              FailsWith(v1::REASON_TOO_LARGE, "1048576 bytes"));
  in_use.pop_back();
  EXPECT_THAT(compile(32), IsOk());
}

}  // namespace
}  // namespace uiwire::service::test
