#include "service/base/secrets.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

std::string Masked(const std::string& secret, std::string text,
                   bool all = true) {
  Secrets secrets(10, "***");
  secrets.Add(secret);
  all ? secrets.MaskAll(text) : secrets.MaskQuoted(text);
  return text;
}

TEST(SecretsTest, FindsOneHoweverItIsEscapedOrCut) {
  for (const char* form :
       {"p@ss w/\"ö%😀", "p%40ss%20w%2F%22%C3%B6%25%F0%9F%98%80",
        "p%40ss+w%2f%22%c3%b6%25%f0%9f%98%80",
        R"(p@ss w\/\"\u00f6%\ud83d\ude00)", "p@ss\n  w/\"ö%😀"})
    EXPECT_EQ(Masked("p@ss w/\"ö%😀", absl::StrCat("<", form, ">")), "<***>")
        << form;
  EXPECT_EQ(Masked("Winter2026!abc", "It is Winter2026…"), "It is ***…");
  EXPECT_EQ(Masked("Winter/2026", "It is Winter%2…"), "It is ***…");
  EXPECT_EQ(Masked("Winter2026", "Winter is near…"), "Winter is near…");
  EXPECT_EQ(Masked("a%25b", "a%25b a%2525b"), "*** ***");
  EXPECT_EQ(Masked("Winter@2026x", "Winter%25402026x Wi... Winter@20"),
            "*** ***... ***");
  EXPECT_EQ(Masked("a\"b&é", "a%5C%22b%26%E9 a&quot;b&amp;é"), "*** ***");
  EXPECT_EQ(Masked("12", "12 of 123"), "*** of 123");
}

TEST(SecretsTest, LeavesOurOwnWordsAndIdsAlone) {
  EXPECT_EQ(Masked("fail", "1 failed\nText \"to fail\" did fail", false),
            "1 failed\nText \"to ***\" did fail");
  EXPECT_EQ(Masked("remember", "tap `testid=remember` \"remember\"", false),
            "tap `testid=remember` \"***\"");
  EXPECT_EQ(Masked("text", "`text=a text`", false), "`text=a ***`");
  EXPECT_EQ(Masked("Winter2026", "the tool said Winter2026", false),
            "the tool said ***");
}

TEST(SecretsTest, SaysWhenItForgetsOne) {
  Secrets secrets(2, "***");
  for (const char* secret : {"first", "second", "first"})
    EXPECT_TRUE(secrets.Add(secret));
  EXPECT_FALSE(secrets.Add("third"));
  std::string text = "first second third";
  secrets.MaskAll(text);
  EXPECT_EQ(text, "*** second ***");
}

TEST(SecretsTest, ALinksAreItsUserInfoQueryAndFragment) {
  EXPECT_THAT(SecretsOfLink("https://example.com/a@b"), IsEmpty());
  EXPECT_THAT(
      SecretsOfLink("app://ada:p%40ss@host/x?l=en&t=abc%2Bdef#id=123456"),
      ElementsAre("ada:p%40ss", "l=en&t=abc%2Bdef#id=123456", "p@ss", "l=en",
                  "t=abc+def", "abc+def", "id=123456", "123456"));
  EXPECT_THAT(SecretsOfLink("a://b?screen=settings&otp=4821&key=ab+cd"),
              AllOf(testing::IsSupersetOf(
                        {"screen=settings", "4821", "ab+cd", "ab cd"}),
                    Not(Contains("settings"))));
}

}  // namespace

}  // namespace uiwire::service::test
