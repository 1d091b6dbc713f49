#include "service/query/locator.h"

#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

TEST(LocatorTest, ParsesEachForm) {
  using Kind = LocatorKind;
  const std::pair<const char*, Locator> cases[] = {
      {"text=Sign in", {{Kind::kText, "Sign in"}}},
      {"text=Hello, world", {{Kind::kText, "Hello, world"}}},
      {"text=Next >>", {{Kind::kText, "Next >>"}}},
      {R"(label="a \"b\" >> c\n", role=button)",
       {{Kind::kLabel, "a \"b\" >> c\n", true, Role::kButton}}},
      {"class=Button,nth=2,role=tab",
       {{Kind::kClass, "Button", false, Role::kTab, 2}}},
      {"testid=list >> @e5", {{Kind::kTestId, "list"}, {Kind::kRef, "5"}}},
      {"role=list>>text=a", {{Kind::kRole, "list"}, {Kind::kText, "a"}}},
      {"xpath=//*[contains(@text,' >> ')],nth=1",
       {{Kind::kXPath, "//*[contains(@text,' >> ')]", false, std::nullopt,
         1}}}};
  for (const auto& [text, locator] : cases)
    EXPECT_EQ(Must(ParseLocator(text)), locator) << text;
}

TEST(LocatorTest, PointsAtTheMistake) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "is empty"},
      {"Sign in", "did you mean `text=Sign in`"},
      {"//node", "did you mean `xpath=//node`"},
      {"txet=Sign in", "unknown kind `txet`"},
      {"role=buton", "unknown role `buton`"},
      {"text=a,role=buton", "unknown role `buton`"},
      {"text=a,nth=0", "`nth=0` is not a number from 1"},
      {"text=a,nth=1,nth=2", "given twice"},
      {"text=", "has no value"},
      {"text=\"open", "never closed"},
      {"text=\"a\"b", "unexpected `b`"},
      {R"(text="a\q")", "unknown escape"},
      {"@efive", "not a ref"},
      {"text=a >> b", "did you mean `text=b`"}};
  for (const auto& [text, words] : cases) {
    EXPECT_THAT(std::string(ParseLocator(text).status().message()),
                HasSubstr(words))
        << text;
  }
}

}  // namespace
}  // namespace uiwire::service::test
