#include "service/drivers/android/dumpsys.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace uiwire::service {
namespace {

re2::StringPiece Piece(absl::string_view text) {
  return {text.data(), text.size()};
}

// The `WxH` that follows `key`.
std::optional<Rect> FindSize(absl::string_view output, absl::string_view key) {
  const size_t at = output.find(key);
  if (at == absl::string_view::npos) return std::nullopt;
  static const RE2& size = *new RE2(R"(^(\d{1,5})x(\d{1,5}))");
  Rect display;
  if (!RE2::PartialMatch(Piece(output.substr(at + key.size(), 12)), size,
                         &display.right, &display.bottom) ||
      display.empty()) {
    return std::nullopt;
  }
  return display;
}

Rect TouchableRegion(absl::string_view output) {
  static const RE2& region =
      *new RE2(R"(touchable region=SkRegion\((\S*)\))", RE2::Latin1);
  static const RE2& part =
      *new RE2(R"(\((\d{1,5}),(\d{1,5}),(\d{1,5}),(\d{1,5})\))", RE2::Latin1);
  Rect bounds;
  // The region of a window that is not visible is stale.
  for (const absl::string_view window : absl::StrSplit(output, "Window #")) {
    re2::StringPiece parts;
    if (!absl::StrContains(window, "mViewVisibility=0x0") ||
        !RE2::PartialMatch(Piece(window), region, &parts))
      continue;
    for (Rect r; RE2::FindAndConsume(&parts, part, &r.left, &r.top, &r.right,
                                     &r.bottom);)
      bounds = bounds.Union(r);
  }
  return bounds;
}

}  // namespace

std::string WithoutOtherDisplays(absl::string_view output) {
  static const RE2& heading =
      *new RE2(R"(^\s*Display: mDisplayId=(\d+))", RE2::Latin1);
  std::string kept;
  bool skipping = false;
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    if (std::string id; RE2::PartialMatch(Piece(line), heading, &id)) {
      skipping = id != "0";
    } else if (absl::StartsWith(line, "Physical ") ||
               absl::StartsWith(line, "WINDOW MANAGER")) {
      // From the command that follows.
      skipping = false;
    }
    if (!skipping) absl::StrAppend(&kept, line, "\n");
  }
  return kept;
}

std::optional<Rect> FindDisplay(absl::string_view output, int rotation) {
  if (const auto rotated = FindSize(WithoutOtherDisplays(output), " cur="))
    return rotated;
  std::optional<Rect> upright = FindSize(output, "Override size: ");
  if (!upright) upright = FindSize(output, "Physical size: ");
  if (upright && rotation % 2 == 1) std::swap(upright->right, upright->bottom);
  return upright;
}

std::optional<bool> IsKeyboardShown(absl::string_view output) {
  if (!absl::StrContains(output, "mInputShown=")) return std::nullopt;
  // With a hardware keyboard, the system asks for one that the app does not
  // draw.
  return absl::StrContains(output, "mInputShown=true") &&
         (absl::StrContains(output, "mIsInputViewShown=true") ||
          !absl::StrContains(output, "mIsInputViewShown=false"));
}

Rect FindKeyboardBounds(absl::string_view output) {
  Rect r = TouchableRegion(output);
  if (!r.empty()) return r;
  static const RE2& insets = *new RE2(
      R"(InsetsSource .*type=(?:ITYPE_IME|ime) frame=\[(\d{1,5}),(\d{1,5})\]\[(\d{1,5}),(\d{1,5})\].* visible=true)",
      RE2::Latin1);
  return RE2::PartialMatch(WithoutOtherDisplays(output), insets, &r.left,
                           &r.top, &r.right, &r.bottom)
             ? r
             : Rect();
}

bool IsCutShort(absl::string_view output) {
  return absl::StrContains(output, "*** SERVICE '") &&
         absl::StrContains(output, "DUMP TIMEOUT");
}

std::optional<std::vector<Window>> FindAppWindows(absl::string_view output) {
  static const RE2& heading = *new RE2(R"(^\d+ Window\{(\w+) )", RE2::Latin1);
  // By name from Android 9. A media window has no views.
  static const RE2& of_an_app = *new RE2(
      R"(\bty=(?:[1-4]|100[0235]|(?:BASE_|DRAWN_)?APPLICATION(?:_STARTING|_ATTACHED_DIALOG|\w*_PANEL)?)[\s}])",
      RE2::Latin1);
  static const RE2& unseen = *new RE2(
      R"(mViewVisibility=0x[48]|(?:mHasSurface|isReadyForDisplay\(\)|isVisible)=false|mDisplayId=[1-9]| alpha=0\.0\s)",
      RE2::Latin1);
  static const RE2& owner = *new RE2(R"( package=([\w.]+))", RE2::Latin1);
  static const RE2& frame = *new RE2(
      R"(\b(?:mFrame|frame)=\[(-?\d{1,6}),(-?\d{1,6})\]\[(-?\d{1,6}),(-?\d{1,6})\])",
      RE2::Latin1);
  if (IsCutShort(output) || !absl::StrContains(output, "mCurrentFocus=") ||
      !absl::StrContains(output, "mAttrs="))
    return std::nullopt;
  std::vector<Window> windows;
  // The top one comes first.
  for (const absl::string_view block : absl::StrSplit(output, "Window #")) {
    std::string id;
    if (!RE2::PartialMatch(Piece(block), heading, &id) ||
        !RE2::PartialMatch(Piece(block), of_an_app) ||
        RE2::PartialMatch(Piece(block), unseen))
      continue;
    Window window = {.layer = -static_cast<int>(windows.size()),
                     .active = absl::StrContains(
                         output, "mCurrentFocus=Window{" + id + " ")};
    Rect& r = window.bounds;
    RE2::PartialMatch(Piece(block), owner, &window.package);
    if (!RE2::PartialMatch(Piece(block), frame, &r.left, &r.top, &r.right,
                           &r.bottom) ||
        !r.empty())
      windows.push_back(std::move(window));
  }
  return windows;
}

std::string FindFocusedApp(absl::string_view output) {
  static const RE2& focus = *new RE2(
      R"(mFocusedApp=.*ActivityRecord\{\w+ u\d+ ([\w.]+)/)", RE2::Latin1);
  std::string package;
  RE2::PartialMatch(WithoutOtherDisplays(output), focus, &package);
  return package;
}

bool IsResumedInTaskOf(absl::string_view output, const std::string& front,
                       const std::string& owner) {
  const auto has = [&](const std::string& pattern, auto*... parts) {
    return RE2::PartialMatch(Piece(output), RE2(pattern, RE2::Latin1),
                             parts...);
  };
  const auto record_of = [](const std::string& package) {
    return R"(ActivityRecord\{\w+ u\d+ )" + RE2::QuoteMeta(package) +
           R"(/\S+ t)";
  };
  std::string task;
  return has("ResumedActivity[=:] ?" + record_of(front) + R"((\d+))", &task) &&
         has(absl::StrCat(
             record_of(owner), task, R"(\b|Task(?:Record)?\{\w+ #)", task,
             R"( [^}]*\b[AI]=(?:\d+:)?)", RE2::QuoteMeta(owner), "[ /}]"));
}

int FindTurnsFor(absl::string_view output, v1::Orientation way) {
  constexpr const char* kNames[] = {"Portrait", "Landscape", "UpsideDown",
                                    "Seascape"};
  const int turns = way - v1::ORIENTATION_PORTRAIT;
  const std::string own = WithoutOtherDisplays(output);
  if (int degrees = 0;
      RE2::PartialMatch(own,
                        RE2(absl::StrCat("m", kNames[turns],
                                         R"(Rotation=ROTATION_(\d{1,3}))"),
                            RE2::Latin1),
                        &degrees))
    return degrees / 90 % 4;
  // Many tablets are wide at rotation 0.
  std::optional<Rect> natural = FindSize(own, " init=");
  if (!natural) natural = FindSize(output, "Physical size: ");
  return natural && natural->width() > natural->height() ? (turns + 3) % 4
                                                         : turns;
}

std::vector<std::string> FindPanels(absl::string_view output) {
  static const RE2& panel =
      *new RE2(R"(Display (\d{1,20}) \(HWC display)", RE2::Latin1);
  std::vector<std::string> ids;
  re2::StringPiece rest = Piece(output);
  for (std::string id; RE2::FindAndConsume(&rest, panel, &id);)
    ids.push_back(id);
  return ids;
}

std::string FindActivePanel(absl::string_view output) {
  static const RE2& viewport = *new RE2(
      R"(DisplayViewport\{[^}]*\bdisplayId=0, uniqueId='local:(\d{1,20})')",
      RE2::Latin1);
  std::string id;
  RE2::PartialMatch(Piece(output), viewport, &id);
  return id;
}

std::string ChooseLauncherActivity(absl::string_view output,
                                   const std::string& package) {
  const std::string prefix = package + "/";
  std::vector<std::string> queried;  // Unlike the dump, these are all enabled.
  std::vector<std::string> dumped;
  std::string filtered;
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    const std::vector<absl::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" \r"), absl::SkipEmpty());
    if (words.size() == 1 && absl::StartsWith(words[0], prefix)) {
      queried.emplace_back(words[0]);
    } else if (words.size() >= 3 && words[2] == "filter") {
      filtered = std::string(words[1]);
    } else if (absl::StartsWith(filtered, prefix) &&
               absl::StrContains(line,
                                 "\"android.intent.category.LAUNCHER\"")) {
      dumped.push_back(filtered);
    }
  }
  const std::vector<std::string>& found = queried.empty() ? dumped : queried;
  if (found.empty()) return "";
  // A second icon is often a debugging library's, outside the app's namespace.
  const std::string vendor =
      package.substr(0, package.find('.', package.find('.') + 1));
  return *std::ranges::min_element(found, {}, [&](const std::string& activity) {
    const absl::string_view name =
        absl::string_view(activity).substr(prefix.size());
    return std::tuple(
        !absl::StartsWith(name, ".") && !absl::StartsWith(name, vendor),
        !absl::StrContains(name, "Main"), name);
  });
}

}  // namespace uiwire::service
