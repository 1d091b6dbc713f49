// Unicode handling for text that comes from devices and callers.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::service {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

// Removes and returns the first character of non-empty `text`. An invalid byte
// gives kReplacementCharacter.
char32_t TakeCharacter(absl::string_view& text);
void AppendCharacter(char32_t character, std::string& out);

inline bool IsHighSurrogate(char32_t c) { return c >= 0xD800 && c <= 0xDBFF; }
inline bool IsLowSurrogate(char32_t c) { return c >= 0xDC00 && c <= 0xDFFF; }
inline char32_t JoinSurrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

// Replaces each invalid byte with U+FFFD.
std::string ValidUtf8(absl::string_view text);

size_t CountCharacters(absl::string_view text);

// Valid UTF-8 on one line: control characters and runs of white space become
// one space, and anything past `max_characters` becomes an ellipsis.
std::string OneLine(absl::string_view text, size_t max_characters = 200);

// Cuts valid UTF-8 to at most `max_bytes`, ending with an ellipsis if cut.
std::string CutToBytes(absl::string_view text, size_t max_bytes);

// OneLine() in double quotes, for messages.
std::string Quoted(absl::string_view text, size_t max_characters = 60);

// Text as a person sees it: one normal form, single spaces, no invisible marks,
// and ASCII for look-alike punctuation.
std::string Normalize(absl::string_view text);

// Normalize() without case, in any language. Locators compare this form.
std::string Fold(absl::string_view text);

// The characters of Fold(), with every space kept.
std::u32string FoldedCharacters(absl::string_view text);

// A space, punctuation or a sign: what a field adds when it formats its text.
bool IsSeparator(char32_t character);

// How many bytes must be added, dropped or changed to make one the other.
int EditDistance(absl::string_view a, absl::string_view b);

// "1 read", "2 reads".
std::string Plural(size_t count, absl::string_view noun,
                   absl::string_view suffix = "s");

}  // namespace uiwire::service
