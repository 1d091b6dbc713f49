// XPath's conversions and its core functions.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "service/base/text.h"
#include "service/query/xpath/evaluator.h"

namespace uiwire::service::xpath {
namespace {

absl::string_view NextCharacter(absl::string_view& text) {
  const absl::string_view before = text;
  TakeCharacter(text);
  return before.substr(0, before.size() - text.size());
}

// Unlike find(), it is linear in the text whatever the part.
size_t Locate(const String& text, const String& part) {
  const void* at = memmem(text.data(), text.size(), part.data(), part.size());
  return at == nullptr ? String::npos
                       : static_cast<const char*>(at) - text.data();
}

// Halves go up, and what rounds to zero keeps its sign.
double Round(double number) {
  return std::copysign(std::floor(number + 0.5), number);
}

// The characters from position `first`, counted from 1, to before `end`.
String Substring(absl::string_view text, double first, double end) {
  String part;
  for (int position = 1; !text.empty(); ++position) {
    const absl::string_view character = NextCharacter(text);
    if (position >= first && position < end)
      part.append(character.data(), character.size());
  }
  return part;
}

String NormalizeSpace(const String& text) {
  String words;
  for (const char c : text) {
    const bool is_space = c == ' ' || c == '\t' || c == '\n' || c == '\r';
    if (!is_space || (!words.empty() && words.back() != ' '))
      words += is_space ? ' ' : c;
  }
  if (words.ends_with(' ')) words.pop_back();
  return words;
}

String Translate(absl::string_view text, absl::string_view from,
                 absl::string_view to) {
  absl::flat_hash_map<absl::string_view, absl::string_view> replacements;
  while (!from.empty())
    replacements.try_emplace(NextCharacter(from),
                             to.empty() ? to : NextCharacter(to));
  String translated;
  while (!text.empty()) {
    absl::string_view character = NextCharacter(text);
    if (const auto found = replacements.find(character);
        found != replacements.end())
      character = found->second;
    translated.append(character.data(), character.size());
  }
  return translated;
}

}  // namespace

String Evaluator::TextOf(Item item) {
  std::string buffer;
  const absl::string_view text = tree_.Text(item, buffer);
  return Spend(text.size()) ? String(text.data(), text.size()) : String();
}

String Evaluator::ToString(const Value& value) {
  if (const auto* text = std::get_if<String>(&value))
    return Spend(text->size()) ? *text : String();
  if (const auto* items = std::get_if<Items>(&value))
    return items->empty() ? String() : TextOf(items->front());
  if (const auto* truth = std::get_if<bool>(&value))
    return *truth ? "true" : "false";
  const double number = std::get<double>(value);
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  char digits[400];
  return {digits,
          std::to_chars(digits, std::end(digits), number == 0 ? 0 : number,
                        std::chars_format::fixed)
              .ptr};
}

double Evaluator::ToNumber(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  const String text = ToString(value);
  const absl::string_view digits = absl::StripAsciiWhitespace(ViewOf(text));
  double number = NAN;
  const char* end = digits.data() + digits.size();
  const bool is_whole =
      std::from_chars(digits.data(), end, number, std::chars_format::fixed)
          .ptr == end;
  return is_whole && std::isfinite(number) ? number : NAN;
}

bool Evaluator::ToBoolean(const Value& value) {
  if (const auto* items = std::get_if<Items>(&value)) return !items->empty();
  if (const auto* text = std::get_if<String>(&value)) return !text->empty();
  if (const auto* number = std::get_if<double>(&value))
    return *number != 0 && !std::isnan(*number);
  return std::get<bool>(value);
}

Value Evaluator::Call(const Expression& call, const Focus& focus) {
  const absl::string_view name = call.text;
  const size_t count = call.operands.size();
  // A missing argument is the item in focus.
  const auto value = [&](size_t i) {
    return i < count ? Evaluate(call.operands[i], focus) : Items{focus.item};
  };
  const auto text = [&](size_t i) { return ToString(value(i)); };
  const auto number = [&](size_t i) { return ToNumber(value(i)); };

  if (name == "contains") return Locate(text(0), text(1)) != String::npos;
  if (name == "starts-with") return text(0).starts_with(text(1));
  if (name == "not" || name == "boolean")
    return ToBoolean(value(0)) != (name == "not");
  if (name == "position") return static_cast<double>(focus.position);
  if (name == "last") return static_cast<double>(focus.size);
  if (name == "count")
    return static_cast<double>(std::get<Items>(value(0)).size());
  if (name == "string") return text(0);
  if (name == "string-length")
    return static_cast<double>(CountCharacters(ViewOf(text(0))));
  if (name == "normalize-space") return NormalizeSpace(text(0));
  if (name == "translate")
    return Translate(ViewOf(text(0)), ViewOf(text(1)), ViewOf(text(2)));
  if (name == "concat") {
    String joined;
    for (size_t i = 0; i < count; ++i) joined += text(i);
    return joined;
  }
  if (name == "substring") {
    const double first = Round(number(1));
    return Substring(ViewOf(text(0)), first,
                     count == 3 ? first + Round(number(2)) : INFINITY);
  }
  if (name == "substring-before" || name == "substring-after") {
    const String whole = text(0);
    const String part = text(1);
    const size_t at = Locate(whole, part);
    if (at == String::npos) return String();
    return name == "substring-before" ? whole.substr(0, at)
                                      : whole.substr(at + part.size());
  }
  if (name == "name" || name == "local-name") {
    const Items items = std::get<Items>(value(0));
    const absl::string_view tag = items.empty() ? "" : tree_.Tag(items[0]);
    return String(tag.data(), tag.size());
  }
  if (name == "sum") {
    const Items items = std::get<Items>(value(0));
    double sum = 0;
    for (const Item item : items) sum += ToNumber(TextOf(item));
    return sum;
  }
  if (name == "number") return number(0);
  if (name == "floor") return std::floor(number(0));
  if (name == "ceiling") return std::ceil(number(0));
  if (name == "round") return Round(number(0));
  // A screen has no namespaces, ids or languages.
  if (name == "namespace-uri") return String();
  if (name == "id") return Items();
  return name == "true";
}

}  // namespace uiwire::service::xpath
