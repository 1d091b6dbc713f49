#include "service/base/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace uiwire::service {
namespace {

constexpr absl::string_view kEllipsis = "…";

bool IsBlank(char32_t c) {
  if (c < 0x80) return c <= ' ' || c == 0x7F;
  const utf8proc_category_t category = utf8proc_category(c);
  return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP || category == UTF8PROC_CATEGORY_CC;
}

// Soft hyphens, zero-width spaces, direction marks, and what stands for an
// inline image.
bool IsInvisibleMark(char32_t c) {
  return c == 0xAD || c == 0x200B || c == 0x200E || c == 0x200F ||
         (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) ||
         c == 0xFEFF || c == 0xFFFC;
}

// Unicode's own look-alikes leave out most quotation marks.
char32_t PlainQuote(char32_t c) {
  if ((c >= U'‘' && c <= U'‛') || c == U'′') return '\'';
  return (c >= U'“' && c <= U'‟') || c == U'″' ? '"' : c;
}

// Capitals lose the dot of a Turkish i and the accent of a Greek vowel.
bool IsLostInCapitals(char32_t letter, char32_t mark) {
  return (letter == 'i' && mark == 0x307) ||
         (letter >= U'α' && letter <= U'ω' && mark == 0x301);
}

std::u32string NormalCharacters(absl::string_view text, bool fold_case) {
  const auto options = [](int bits) { return utf8proc_option_t(bits); };
  const std::string valid = ValidUtf8(text);
  // No character has a canonical form of more characters than twice its bytes.
  std::vector<utf8proc_int32_t> canonical(2 * valid.size());
  canonical.resize(std::max<utf8proc_ssize_t>(
      0, utf8proc_decompose(reinterpret_cast<const uint8_t*>(valid.data()),
                            valid.size(), canonical.data(), canonical.size(),
                            options(UTF8PROC_DECOMPOSE | UTF8PROC_IGNORE))));
  std::vector<utf8proc_int32_t> plain;
  for (const utf8proc_int32_t c : canonical) {
    // 10² is not 102.
    const int type = utf8proc_get_property(c)->decomp_type;
    const bool is_script =
        type == UTF8PROC_DECOMP_TYPE_SUPER || type == UTF8PROC_DECOMP_TYPE_SUB;
    utf8proc_int32_t parts[32];
    const utf8proc_ssize_t count = utf8proc_decompose_char(
        IsBlank(c) ? ' ' : PlainQuote(c), parts, std::size(parts),
        options(UTF8PROC_DECOMPOSE | UTF8PROC_LUMP |
                (is_script ? 0 : UTF8PROC_COMPAT) |
                (fold_case ? UTF8PROC_CASEFOLD : 0)),
        nullptr);
    for (utf8proc_ssize_t i = 0; i < count; ++i) {
      if (fold_case && !plain.empty() &&
          IsLostInCapitals(plain.back(), parts[i]))
        continue;
      plain.push_back(fold_case && parts[i] == U'ı' ? 'i' : parts[i]);
    }
  }
  return {plain.begin(),
          plain.begin() + utf8proc_normalize_utf32(plain.data(), plain.size(),
                                                   UTF8PROC_COMPOSE)};
}

// Calls `emit` with each character, trimmed, with single spaces between words,
// until it returns false.
template <typename Emit>
void ForEachSpaced(absl::string_view text, Emit emit) {
  bool started = false;
  bool space_pending = false;
  while (!text.empty()) {
    const char32_t c = TakeCharacter(text);
    if (IsBlank(c)) {
      space_pending = started;
    } else if (!IsInvisibleMark(c)) {
      if ((space_pending && !emit(' ')) || !emit(c)) return;
      started = true;
      space_pending = false;
    }
  }
}

bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

std::string NormalText(absl::string_view text, bool fold_case) {
  std::string composed;
  if (!std::ranges::all_of(text, absl::ascii_isascii)) {
    for (const char32_t c : NormalCharacters(text, fold_case))
      AppendCharacter(c, composed);
    text = composed;
  }
  std::string spaced;
  spaced.reserve(text.size());
  ForEachSpaced(text, [&](char32_t c) {
    AppendCharacter(fold_case && c < 0x80 ? absl::ascii_tolower(c) : c, spaced);
    return true;
  });
  return spaced;
}

}  // namespace

char32_t TakeCharacter(absl::string_view& text) {
  utf8proc_int32_t character = static_cast<unsigned char>(text[0]);
  utf8proc_ssize_t size = 1;
  if (character >= 0x80) {
    size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                            text.size(), &character);
  }
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? character : kReplacementCharacter;
}

void AppendCharacter(char32_t character, std::string& out) {
  if (character < 0x80) {
    out.push_back(static_cast<char>(character));
    return;
  }
  uint8_t bytes[4];
  out.append(bytes, bytes + utf8proc_encode_char(character, bytes));
}

std::string ValidUtf8(absl::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return absl::ascii_isascii(c); }))
    return std::string(text);
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) AppendCharacter(TakeCharacter(text), valid);
  return valid;
}

size_t CountCharacters(absl::string_view text) {
  return text.size() - std::ranges::count_if(text, IsContinuationByte);
}

std::string OneLine(absl::string_view text, size_t max_characters) {
  std::string line;
  size_t count = 0;
  size_t last_start = 0;
  ForEachSpaced(text, [&](char32_t c) {
    if (++count > max_characters) {
      line.resize(last_start);
      absl::StrAppend(&line, kEllipsis);
      return false;
    }
    last_start = line.size();
    AppendCharacter(c, line);
    return true;
  });
  return line;
}

std::string CutToBytes(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  size_t end = max_bytes - std::min(max_bytes, kEllipsis.size());
  while (end > 0 && IsContinuationByte(text[end])) --end;
  return absl::StrCat(text.substr(0, end), kEllipsis);
}

std::string Quoted(absl::string_view text, size_t max_characters) {
  return absl::StrCat("\"", OneLine(text, max_characters), "\"");
}

std::string Normalize(absl::string_view text) {
  return NormalText(text, false);
}

std::string Fold(absl::string_view text) { return NormalText(text, true); }

std::u32string FoldedCharacters(absl::string_view text) {
  return NormalCharacters(text, true);
}

bool IsSeparator(char32_t character) {
  const utf8proc_category_t category = utf8proc_category(character);
  return IsBlank(character) ||
         (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SC);
}

int EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    int diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const int best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string Plural(size_t count, absl::string_view noun,
                   absl::string_view suffix) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : suffix);
}

}  // namespace uiwire::service
