#include "service/base/text.h"

#include <utf8proc.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace uiwire {
namespace {

constexpr absl::string_view kEllipsis = "…";

bool IsBlank(char32_t c) {
  if (c < 0x80) return c <= ' ' || c == 0x7F;
  const utf8proc_category_t category = utf8proc_category(c);
  return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP || category == UTF8PROC_CATEGORY_CC;
}

// Soft hyphens, zero-width spaces and direction marks.
bool IsInvisibleMark(char32_t c) {
  return c == 0xAD || c == 0x200B || c == 0x200E || c == 0x200F ||
         (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) ||
         c == 0xFEFF;
}

char32_t FoldCharacter(char32_t c) {
  if (c < 0x80) return absl::ascii_tolower(c);
  if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212) return '-';
  if ((c >= 0x2018 && c <= 0x201B) || c == 0x2BC || c == 0x2032) return '\'';
  if ((c >= 0x201C && c <= 0x201F) || c == 0x2033) return '"';
  // Through upper case, so that both Greek sigmas fold alike.
  return utf8proc_tolower(utf8proc_toupper(c));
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

std::string Fold(absl::string_view text) {
  std::string folded;
  folded.reserve(text.size());
  ForEachSpaced(text, [&](char32_t c) {
    AppendCharacter(FoldCharacter(c), folded);
    return true;
  });
  return folded;
}

std::string Plural(size_t count, absl::string_view noun,
                   absl::string_view suffix) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : suffix);
}

}  // namespace uiwire
