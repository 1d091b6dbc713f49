#include "service/query/pattern.h"

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"
#include "service/base/error.h"

namespace uiwire::service {
namespace {

// Spells Java's syntax as RE2 does. Unset if only backtracking could match it.
std::optional<std::string> FromJavaRegex(const std::string& source) {
  static const RE2& quoted = *new RE2(R"((?s)(\\Q.*?(?:\\E|$)))");
  static const RE2& code_point = *new RE2(R"(\\u([[:xdigit:]]{4}))");
  static const RE2& needless_escape = *new RE2(R"(\\([^\x00-\x7f]))");
  static const RE2& look_around = *new RE2(R"(\(\?<?[=!])");
  static const RE2& back_reference = *new RE2(R"(\\[1-9]|\\k<)");
  static const RE2& special_group = *new RE2(R"(\(\?(?:<\w+>|>))");
  static const RE2& possessive = *new RE2(R"(([*+?]|\{\d+,?\d*\})\+)");
  static const RE2& other = *new RE2(R"((?s)(\\.|\[\^?\]?(?:\\.|[^\]])*\]|.))");

  std::string translated;
  re2::StringPiece rest(source);
  for (std::string part; !rest.empty();) {
    if (RE2::Consume(&rest, look_around) ||
        (absl::StrContains(translated, '(') &&
         RE2::Consume(&rest, back_reference)))
      return std::nullopt;
    if (RE2::Consume(&rest, special_group)) {
      translated += "(?:";
    } else if (RE2::Consume(&rest, code_point, &part)) {
      absl::StrAppend(&translated, "\\x{", part, "}");
    } else if (RE2::Consume(&rest, quoted, &part) ||
               RE2::Consume(&rest, needless_escape, &part) ||
               RE2::Consume(&rest, possessive, &part)) {
      translated += part;
    } else if (RE2::Consume(&rest, other, &part)) {
      if (part[0] == '[') RE2::GlobalReplace(&part, code_point, R"(\\x{\1})");
      translated += part == "\\h"   ? R"([\t\p{Zs}])"
                    : part == "\\R" ? R"((?:\r\n|[\n\r]))"
                    : part == "\\Z" ? R"(\n?\z)"
                                    : part;
    } else {
      return source;  // It is not UTF-8.
    }
  }
  return translated;
}

}  // namespace

absl::StatusOr<Pattern> Pattern::Compile(const std::string& source,
                                         const std::string& field) {
  constexpr char kFlags[] = "(?ims)";
  const std::optional<std::string> translated = FromJavaRegex(source);
  if (!translated) {
    return InvalidField(field,
                        "look-around and back-references are not supported");
  }
  absl::StatusOr<Regex> regex = Regex::Compile(kFlags + *translated, field);
  if (ReasonOf(regex.status()) == v1::REASON_INVALID_ARGUMENT)
    regex = Regex::Compile(kFlags + RE2::QuoteMeta(source), field);
  Pattern pattern;
  ASSIGN_OR_RETURN(pattern.regex_, regex);
  pattern.source_ = source;
  return pattern;
}

absl::StatusOr<bool> Pattern::MatchesWhole(absl::string_view value) const {
  ASSIGN_OR_RETURN(const Regex::Extent extent, regex_.Match(value));
  return extent == Regex::kWhole;
}

absl::StatusOr<bool> Pattern::MatchesText(absl::string_view text) const {
  ASSIGN_OR_RETURN(const bool matches, MatchesWhole(text));
  if (matches || text == source_) return true;
  if (!absl::StrContains(text, '\n')) return false;
  return MatchesText(absl::StrReplaceAll(text, {{"\n", " "}}));
}

absl::StatusOr<bool> Pattern::MatchesId(absl::string_view id) const {
  ASSIGN_OR_RETURN(const bool matches, MatchesWhole(id));
  if (matches || !absl::StrContains(id, '/')) return matches;
  return MatchesWhole(id.substr(id.rfind('/') + 1));
}

}  // namespace uiwire::service
