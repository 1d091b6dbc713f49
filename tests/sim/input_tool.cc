// `input`.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

// A Java tool dies by SIGKILL; from Android 12 `input` runs in the system
// server.
int Throw(const ToolCall& call, const std::string& exception) {
  if (call.Sdk() < 31) return ToolCall::kKilled;
  call.Err(absl::StrCat(
      "\nException occurred while executing '", call.Arg(0), "':\n", exception,
      "\n\tat com.android.server.input.InputShellCommand.onCommand\n"));
  return 255;
}

// An unknown name is silently key 0.
int KeyCode(absl::string_view name) {
  static const auto& known = *new std::map<std::string, int>{
      {"HOME", 3}, {"BACK", 4},    {"POWER", 26},  {"ENTER", 66},
      {"DEL", 67}, {"SLEEP", 223}, {"WAKEUP", 224}};
  if (int code = 0; absl::SimpleAtoi(name, &code)) return code;
  const auto found =
      known.find(std::string(absl::StripPrefix(name, "KEYCODE_")));
  return found == known.end() ? 0 : found->second;
}

int InjectText(const ToolCall& call) {
  const std::string text = absl::StrReplaceAll(
      call.phone.home().ToPhone(call.Arg(1)), {{"%s", " "}});
  if (!std::ranges::all_of(text, absl::ascii_isprint)) {
    return Throw(
        call,
        "java.lang.NullPointerException: Attempt to get length of null array");
  }
  Inject(call.phone, "text " + text,
         [&](Android& android) { android.Type(text); });
  return 0;
}

int InjectTouch(const ToolCall& call) {
  const std::string verb = call.Arg(0);
  std::vector<int> n;
  for (size_t i = 1; i < call.args.size(); ++i) {
    if (float value = 0; absl::SimpleAtof(call.args[i], &value))
      n.push_back(value);
  }
  if (n.size() != call.args.size() - 1 || n.size() < (verb == "tap" ? 2 : 4)) {
    call.Err("Error: Invalid arguments for command: " + verb + "\n");
    return 0;
  }
  const Point from = {n[0], n[1]};
  const Point to = verb == "tap" ? from : Point{n[2], n[3]};
  const int millis = verb == "tap" ? 0 : n.size() > 4 ? n[4] : 300;
  constexpr int kLongPressMillis = 400;
  call.Sleep(std::chrono::milliseconds(millis));
  Inject(call.phone, absl::StrJoin(call.args, " "), [&](Android& android) {
    // On Android 14 the hold comes out of the time given.
    if (from == to || (verb == "draganddrop" && millis <= kLongPressMillis)) {
      android.Touch(from, millis >= kLongPressMillis || verb == "draganddrop"
                              ? "long press"
                              : "tap");
    } else {
      android.Gesture(verb == "swipe" ? "swipe" : "drag", from, to);
    }
  });
  return 0;
}

int InjectCommand(const ToolCall& call) {
  const std::string verb = call.Arg(0);
  if (verb == "text") return InjectText(call);
  if (verb == "tap" || verb == "swipe" ||
      (verb == "draganddrop" && call.Sdk() >= 26)) {
    return InjectTouch(call);
  }
  if (verb == "keyevent") {
    Inject(call.phone, absl::StrJoin(call.args, " "), [&](Android& android) {
      for (size_t i = 1; i < call.args.size(); ++i)
        android.Key(KeyCode(call.args[i]));
    });
  } else if (call.Sdk() >= 31) {
    call.Out("Unknown command: " + verb + "\n");
  } else {
    call.Err("Error: Unknown command: " + verb + "\n");
  }
  return 0;
}

}  // namespace

void Inject(Phone& phone, const std::string& description,
            const std::function<void(Android&)>& apply) {
  const bool drops_link = phone.With([&](PhoneState& state) {
    state.inputs.push_back(description);
    state.input_times.push_back(Now());
    if (!state.Strikes("input-ignored")) apply(state.android);
    return state.Strikes("input-drops-link");
  });
  if (drops_link) phone.DropLink();
}

int RunInput(const ToolCall& call) {
  if (call.Strikes("input-denied")) {
    return Throw(call,
                 "java.lang.SecurityException: Injecting input events requires "
                 "the caller to "
                 "have the INJECT_EVENTS permission.");
  }
  const int code = InjectCommand(call);
  call.HangWhile("input-hang");
  return code;
}

}  // namespace uiwire::sim
