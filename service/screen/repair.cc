#include "service/screen/repair.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

bool IsLegalInXml(char32_t c) {
  return c == '\t' || c == '\n' || c == '\r' || (c >= 0x20 && c <= 0xD7FF) ||
         (c >= 0xE000 && c <= 0xFFFD) || (c >= 0x10000 && c <= 0x10FFFF);
}

// The length of the prefix that certainly needs no repair.
size_t PlainPrefix(absl::string_view text) {
  // Bytes above ASCII are negative.
  return std::ranges::find_if(text,
                              [](int8_t c) { return c < ' ' || c == '&'; }) -
         text.begin();
}

// Removes a leading `&#123;` or `&#x7B;`, and returns its value.
std::optional<char32_t> TakeReference(absl::string_view& text) {
  if (!absl::StartsWith(text, "&#")) return std::nullopt;
  const bool hex = absl::StartsWith(text, "&#x");
  const char* digits = text.data() + (hex ? 3 : 2);
  const char* end = text.data() + text.size();
  uint32_t value = UINT32_MAX;  // Stays so on overflow.
  const char* after = std::from_chars(digits, end, value, hex ? 16 : 10).ptr;
  if (after == digits || after == end || *after != ';') return std::nullopt;
  text.remove_prefix(after + 1 - text.data());
  return value;
}

// Removes a surrogate written as three bytes, as Java's modified UTF-8 does.
std::optional<char32_t> TakeSurrogateBytes(absl::string_view& text) {
  if (text.size() < 3 || text[0] != '\xED' || (text[1] & 0xE0) != 0xA0 ||
      (text[2] & 0xC0) != 0x80) {
    return std::nullopt;
  }
  const char32_t surrogate = 0xD000 | (text[1] & 0x3F) << 6 | (text[2] & 0x3F);
  text.remove_prefix(3);
  return surrogate;
}

// The character that `first` starts, removing its second half from `text`.
template <typename Take>
char32_t CompletePair(char32_t first, absl::string_view& text, Take take) {
  absl::string_view rest = text;
  const std::optional<char32_t> second = take(rest);
  if (!IsHighSurrogate(first) || !second || !IsLowSurrogate(*second)) {
    return kReplacementCharacter;
  }
  text = rest;
  return JoinSurrogates(first, *second);
}

}  // namespace

std::string RepairCharacters(absl::string_view document) {
  std::string repaired;
  repaired.reserve(document.size());
  while (true) {
    const size_t plain = PlainPrefix(document);
    repaired.append(document.data(), plain);
    document.remove_prefix(plain);
    if (document.empty()) return repaired;

    const char* start = document.data();
    if (const std::optional<char32_t> value = TakeReference(document)) {
      if (IsLegalInXml(*value)) {
        repaired.append(start, document.data());
      } else {
        const uint32_t whole = CompletePair(*value, document, TakeReference);
        absl::StrAppend(&repaired, "&#", whole, ";");
      }
    } else if (const auto half = TakeSurrogateBytes(document)) {
      AppendCharacter(CompletePair(*half, document, TakeSurrogateBytes),
                      repaired);
    } else {
      const char32_t c = TakeCharacter(document);
      AppendCharacter(IsLegalInXml(c) ? c : kReplacementCharacter, repaired);
    }
  }
}

}  // namespace uiwire::service
