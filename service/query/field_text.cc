#include "service/query/field_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

bool IsFormatted(std::u32string_view shown, std::u32string_view wanted) {
  for (const char32_t c : shown) {
    if (!wanted.empty() && c == wanted.front()) {
      wanted.remove_prefix(1);
    } else if (!IsSeparator(c)) {
      return false;
    }
  }
  return wanted.empty();
}

std::u32string WithoutSeparators(absl::string_view text) {
  std::u32string kept = FoldedCharacters(text);
  std::erase_if(kept, IsSeparator);
  return kept;
}

// Tells "+91", "DE" and "https://" from old text that was not deleted.
bool LooksLikePrefix(absl::string_view prefix) {
  constexpr size_t kLongestCode = 4;
  constexpr size_t kLongestScheme = 12;
  const std::u32string characters = FoldedCharacters(prefix);
  if (characters.empty()) return false;
  const size_t letters = WithoutSeparators(prefix).size();
  if (letters <= kLongestScheme && IsSeparator(characters.back()) &&
      characters.back() != ' ')
    return true;
  const absl::string_view code = absl::StripAsciiWhitespace(prefix);
  return letters <= kLongestCode &&
         (IsSeparator(characters.front()) ||
          std::ranges::all_of(code, absl::ascii_isupper));
}

}  // namespace

bool HoldsOnly(absl::string_view after, absl::string_view typed,
               absl::string_view before) {
  constexpr size_t kLongestPrefixBytes = 32;
  const std::u32string shown = FoldedCharacters(after);
  const std::u32string wanted = FoldedCharacters(typed);
  if (IsFormatted(shown, wanted)) return true;
  for (absl::string_view rest = before;
       !rest.empty() && before.size() - rest.size() < kLongestPrefixBytes;) {
    TakeCharacter(rest);
    const absl::string_view prefix =
        before.substr(0, before.size() - rest.size());
    if (LooksLikePrefix(prefix) &&
        IsFormatted(shown, WithoutSeparators(prefix) + wanted))
      return true;
  }
  return false;
}

bool HoldsAppended(absl::string_view after, absl::string_view typed,
                   absl::string_view before) {
  return after != before &&
         IsFormatted(FoldedCharacters(after),
                     WithoutSeparators(before) + FoldedCharacters(typed));
}

}  // namespace uiwire::service
