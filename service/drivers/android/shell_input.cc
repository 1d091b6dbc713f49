#include "service/drivers/android/shell_input.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "adb/shell_protocol.h"
#include "re2/re2.h"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/drivers/android/adb_session.h"

namespace uiwire::service {
namespace {

std::string Coordinates(Point p) { return absl::StrCat(p.x, " ", p.y); }

std::string Stroke(absl::string_view verb, Point from, Point to,
                   Duration time) {
  return absl::StrCat("input ", verb, " ", Coordinates(from), " ",
                      Coordinates(to), " ", ToMillis(time));
}

absl::Status NeedsAnotherDriver(absl::string_view what) {
  return Error(v1::REASON_UNSUPPORTED, "the uiautomator driver cannot ", what,
               "; the agent and the uiautomator2 driver can")
      .Remedy("Use the agent or the uiautomator2 driver.");
}

// Android has no command that clears a field, so this deletes by key.
std::string MoveToEndAndErase(const input::Text& text) {
  constexpr size_t kHiddenPasswordLength = 64;  // Android 6 reports none.
  std::string keys = "input keyevent 123";
  if (!text.replace) return keys;
  const size_t length = text.password && text.existing_length == 0
                            ? kHiddenPasswordLength
                            : text.existing_length;
  for (size_t i = 0; i < length; ++i) keys += " 67";
  if (!FitsOnOneLine(text.existing)) {
    for (size_t i = 0; i < length; ++i) keys += " 112";
  }
  return keys;
}

struct CommandWriter {
  using Result = absl::StatusOr<std::string>;

  Result operator()(const input::Tap& tap) const {
    if (tap.hold > 0s) return Stroke("swipe", tap.at, tap.at, tap.hold);
    const std::string once = absl::StrCat("input tap ", Coordinates(tap.at));
    if (tap.count == 1) return once;
    // Overlapped, because before Android 12 `input` takes longer to start than
    // a double tap allows.
    return absl::StrCat(once, " & p=$!; sleep 0.1; ", once,
                        "; s=$?; wait $p && exit $s");
  }
  Result operator()(const input::Swipe& swipe) const {
    return Stroke("swipe", swipe.from, swipe.to, swipe.duration);
  }
  Result operator()(const input::Drag& drag) const {
    constexpr Duration kHold = 500ms;  // Android 14 takes it out of the time.
    return Stroke("draganddrop", drag.from, drag.to, kHold + drag.duration);
  }
  Result operator()(const input::Pinch&) const {
    return NeedsAnotherDriver("pinch");
  }
  Result operator()(const input::Key& key) const {
    return absl::StrCat("input keyevent ", key.code);
  }
  Result operator()(input::Panel panel) const {
    return absl::StrCat(
        "cmd statusbar expand-",
        panel == input::Panel::kNotifications ? "notifications" : "settings");
  }
  Result operator()(const input::Text& text) const {
    if (!std::ranges::all_of(text.text, absl::ascii_isprint)) {
      return NeedsAnotherDriver("type line breaks, tabs or non-ASCII text");
    }
    std::vector<std::string> commands;
    if (!text.as_keys && (text.existing_length > 0 || text.password)) {
      commands.push_back(MoveToEndAndErase(text));
    }
    // `%s` always becomes a space, so a call ends between the two.
    for (absl::string_view rest = text.text; !rest.empty();) {
      const size_t size = std::min(rest.find("%s"), rest.size() - 1) + 1;
      commands.push_back("input text " + adb::Quote(rest.substr(0, size)));
      rest.remove_prefix(size);
    }
    return commands.empty() ? "true" : absl::StrJoin(commands, " && ");
  }
  Result operator()(const input::Value&) const {
    return NeedsAnotherDriver("read or set a slider's value");
  }

  // The keyboard takes BACK for as long as it is up.
  Result operator()(input::HideKeyboard) const { return "input keyevent 4"; }

  Result operator()(const input::Clipboard&) const {
    return NeedsAnotherDriver("set the clipboard");
  }
};

}  // namespace

absl::StatusOr<std::string> InputCommand(const Input& input) {
  return std::visit(CommandWriter(), input);
}

absl::Status InterpretInputResult(const adb::CommandResult& result,
                                  bool may_quote) {
  std::string words;
  bool complains = result.exit_code != 0;
  // An intent echoes the caller's link, which could say anything, and may hold
  // a token.
  std::string output = absl::StrCat(result.out, "\n", result.err);
  static const RE2& intent =
      *new RE2(R"(Intent \{.*\bdat=.*|\bdat=.*)", RE2::Latin1);
  RE2::GlobalReplace(&output, intent, "the link");
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    if (absl::StartsWith(line, "Starting:")) continue;
    absl::StrAppend(&words, line, " ");
    for (const char* start :
         {"Error", "Exception", "Security exception", "java.lang.",
          "Unknown command", "** No activities"}) {
      complains |= absl::StartsWith(line, start);
    }
  }
  if (!complains) return absl::OkStatus();

  v1::Reason reason = v1::REASON_BACKEND_ERROR;
  if (SaysPermissionDenied(words)) {
    reason = v1::REASON_PERMISSION_DENIED;
  } else if (absl::StrContains(words, "Unknown command") ||
             absl::StrContains(words, "cmd: not found") ||
             absl::StrContains(words, "Can't find service")) {
    reason = v1::REASON_UNSUPPORTED;
  } else if (absl::StrContains(words, "unable to resolve") ||
             absl::StrContains(words, "does not exist") ||
             absl::StrContains(words, "No activities found")) {
    reason = v1::REASON_APP_NOT_FOUND;
  } else if (result.exit_code > 128 && result.exit_code < 255) {
    reason = v1::REASON_OUTCOME_UNKNOWN;  // Killed, at an unknown point.
  }

  Error error(reason, "the device failed the input (exit ", result.exit_code,
              ")", may_quote ? ": " + OneLine(words, 300) : "");
  if (reason == v1::REASON_APP_NOT_FOUND &&
      absl::StrContains(words, "the link"))
    error.Remedy(
        "Install an app that takes such links, or check the link's scheme and "
        "host.");
  return error;
}

bool FitsOnOneLine(absl::string_view text) {
  constexpr size_t kShortestWrappingLine = 25;
  return text.size() <= kShortestWrappingLine && !absl::StrContains(text, '\n');
}

}  // namespace uiwire::service
