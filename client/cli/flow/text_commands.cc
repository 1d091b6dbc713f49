// Typing, keys and the run's own clipboard.

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "client/cli/flow/context.h"

namespace uiwire::cli::flow {
namespace {

void TypeText(Context& context, const std::string& text) {
  if (text.empty()) return;
  v1::UiAction action;
  action.mutable_type()->set_text(text);
  const v1::Element field =
      context.tapped ? context.tapped->second : v1::Element();
  if (field.role() == "input" || field.role() == "password") {
    action.mutable_type()->mutable_await_focus()->set_locator(field.locator());
  } else {
    context.Settle();
  }
  // It is a secret unless it was seen to go into an ordinary field.
  try {
    const v1::ActResponse reply = context.Send(action);
    if (!reply.has_element() || reply.element().password())
      context.secrets.Add(text);
  } catch (const StepFailure&) {
    context.secrets.Add(text);
    throw;
  }
  context.settle_limit = Millis(0);
}

void Press(Context& context, const std::string& key, int count = 1) {
  constexpr int kMostAtOnce = 100;
  context.Settle();
  v1::UiAction action;
  action.mutable_press()->set_key(key);
  for (; count > 0; count -= kMostAtOnce) {
    action.mutable_press()->set_count(std::min(count, kMostAtOnce));
    context.Send(action);
  }
}

void HideKeyboard(Context& context, const Step&) {
  // A keyboard that a tap asked for may not be up yet.
  context.Settle();
  v1::UiAction action;
  action.mutable_hide_keyboard();
  context.Send(action);
}

void CopyText(Context& context, const Step& step) {
  context.Settle();
  const v1::WaitResult seen = context.AwaitVisible(
      context.SelectorFor(step.arguments), step.lookup_time());
  const v1::Element& element = seen.elements(0);
  if (seen.elements_size() > 1) {
    const std::string problem =
        absl::StrCat(seen.match_count(), " elements match");
    if (context.options.strict)
      throw StepFailure::Fatal(problem + ", and --strict takes none");
    context.Warn(problem +
                 ", and the first was taken: " + DescribeElement(element));
  }
  for (const std::string& text :
       {element.text(), element.hint(), element.content_desc()}) {
    if (text.empty()) continue;
    context.variables.copied_text = text;
    return;
  }
  throw StepFailure::Test(DescribeElement(element) + " has no text to copy");
}

template <typename Choices>
auto AnyOf(const Choices& choices) {
  absl::BitGen random;
  return choices[absl::Uniform<size_t>(random, 0, std::size(choices))];
}

std::string RandomFrom(absl::string_view alphabet, int length) {
  std::string text;
  while (std::ssize(text) < length) text += AnyOf(alphabet);
  return text;
}

std::string RandomName() {
  std::string name = RandomFrom("BDKLMNRST", 1);
  for (int i = 0; i < 2; ++i)
    name += RandomFrom("aeiou", 1) + RandomFrom("dlmnrsv", 1);
  return name;
}

void TypeRandom(Context& context, const Step& step) {
  constexpr char kLetters[] = "abcdefghijklmnopqrstuvwxyz";
  constexpr const char* kCities[] = {"Accra",   "Hanoi",  "Lima", "Lisbon",
                                     "Nairobi", "Osaka",  "Oslo", "Perth",
                                     "Quito",   "Toronto"};
  constexpr const char* kCountries[] = {"Brazil", "Canada", "Egypt", "Fiji",
                                        "Ghana",  "India",  "Japan", "Kenya",
                                        "Norway", "Peru"};
  constexpr const char* kColours[] = {"black",  "blue",  "green",  "indigo",
                                      "orange", "pink",  "purple", "red",
                                      "teal",   "yellow"};
  const int asked = ToCount(TextOr(step.arguments, "length", "8"));
  if (asked > 4096) throw BadValue("`length` is over the limit of 4096");
  const int length = asked == 0 ? 8 : asked;
  const std::string& name = step.command.name;
  TypeText(context,
           name.ends_with("Text")     ? RandomFrom(kLetters, length)
           : name.ends_with("Number") ? RandomFrom("123456789", 1) +
                                            RandomFrom("0123456789", length - 1)
           : name.ends_with("Email") ? RandomFrom(kLetters, 10) + "@example.com"
           : name.ends_with("PersonName")  ? RandomName() + " " + RandomName()
           : name.ends_with("CityName")    ? AnyOf(kCities)
           : name.ends_with("CountryName") ? AnyOf(kCountries)
                                           : AnyOf(kColours));
}

}  // namespace

Handlers TextHandlers() {
  Handlers handlers = {
      {"inputText",
       [](Context& context, const Step& step) {
         TypeText(context, step.arguments["text"]);
       }},
      {"pasteText",
       [](Context& context, const Step&) {
         if (!context.variables.copied_text)
           context.Warn("nothing has been copied, so nothing was typed");
         TypeText(context, context.variables.copied_text.value_or(""));
       }},
      {"setClipboard",
       [](Context& context, const Step& step) {
         context.variables.copied_text =
             step.arguments["text"].get<std::string>();
       }},
      {"copyTextFrom", CopyText},
      {"eraseText",
       [](Context& context, const Step& step) {
         Press(context, "backspace",
               ToCount(TextOr(step.arguments, "charactersToErase", "50")));
       }},
      {"pressKey",
       [](Context& context, const Step& step) {
         Press(context, ToKey(step.arguments["key"]));
       }},
      {"back", [](Context& context, const Step&) { Press(context, "back"); }},
      {"hideKeyboard", HideKeyboard}};
  for (const std::string kind : {"Text", "Number", "Email", "PersonName",
                                 "CityName", "CountryName", "ColorName"})
    handlers["inputRandom" + kind] = TypeRandom;
  return handlers;
}

}  // namespace uiwire::cli::flow
