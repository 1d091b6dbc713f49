#include "service/drivers/android/uiautomator/dump_output.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/android/shell_input.h"
#include "service/screen/document.h"

namespace uiwire::service {
namespace {

constexpr absl::string_view kDumpPrefix = "/data/local/tmp/uiwire-";
constexpr int kKilled = 137;

// Vendors print stack traces that mention missing files and refusals even when
// all is well, so those lines must not be read as the cause.
bool IsVendorNoise(absl::string_view line) {
  return absl::StartsWith(line, "at ") || absl::StartsWith(line, "... ") ||
         absl::StartsWith(line, "WARNING: linker") ||
         absl::StartsWith(line, "Caused by: android.system.ErrnoException") ||
         absl::StrContains(line, "/theme_config/");
}

struct DumpWords {
  std::string tool;
  std::string cat;
};

DumpWords SortWords(absl::string_view output) {
  DumpWords words;
  for (absl::string_view line : absl::StrSplit(output, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || IsVendorNoise(line)) continue;
    const bool from_cat =
        absl::StrContains(line, "cat: ") || absl::StartsWith(line, kDumpPrefix);
    absl::StrAppend(from_cat ? &words.cat : &words.tool, line, " ");
  }
  return words;
}

// Why there is no whole document. OK if the words do not say.
absl::Status ExplainFailure(const DumpWords& words, int exit_code) {
  const std::string said =
      words.tool.empty() ? "" : ": " + OneLine(words.tool, 300);
  if (absl::StrContains(words.tool, "could not get idle state")) {
    return Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE,
                 "the screen never stops changing", said)
        .Remedy(
            "Stop the animation, video or timer, or use the agent or the "
            "uiautomator2 driver, which read a moving screen.");
  }
  if (absl::StrContains(words.tool, "null root node")) {
    return Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE,
                 "there is no window to read", said);
  }
  if (SaysPermissionDenied(words.tool)) {
    return Error(v1::REASON_PERMISSION_DENIED, "the device refused the dump",
                 said);
  }
  if (exit_code == kKilled ||
      absl::StrContains(words.tool, "already registered")) {
    return Error(v1::REASON_UIAUTOMATOR_FAILED, "uiautomator was killed (exit ",
                 exit_code, ")", said)
        .Retryable(true)
        .Remedy(
            "Android allows one automation client: stop Appium, Maestro or a "
            "running UI test. Illegal characters on screen also cause this.");
  }
  if (exit_code != 0 || absl::StrContains(words.tool, "ERROR:")) {
    return Error(v1::REASON_UIAUTOMATOR_FAILED, "uiautomator failed (exit ",
                 exit_code, ")", said);
  }
  if (words.cat.empty()) return absl::OkStatus();
  return Error(SaysPermissionDenied(words.cat) ? v1::REASON_PERMISSION_DENIED
               : absl::StrContains(words.cat, "No such file")
                   ? v1::REASON_REMOTE_FILE_NOT_FOUND
                   : v1::REASON_BACKEND_ERROR,
               "the dump could not be read back: ", OneLine(words.cat, 300));
}

}  // namespace

std::string DumpCommand() {
  // A new name each time: a failed dump leaves an older file as it was.
  return absl::StrCat(
      "f=", kDumpPrefix, adb::Nonce(),
      ".xml; uiautomator dump $f; s=$?; cat $f; rm -f $f; exit $s");
}

std::string SweepCommand() {
  return absl::StrCat("rm -f ", kDumpPrefix, "*.xml");
}

Reading InterpretDump(const adb::CommandResult& result, ScreenCache& cache) {
  constexpr size_t kOutputBytes = 8 << 10;
  const FoundDocument found = FindDocument(result.out);
  const std::string output = absl::StrCat(found.noise, "\n", result.err);
  Reading reading;
  reading.output =
      CutToBytes(ValidUtf8(absl::StripAsciiWhitespace(output)), kOutputBytes);
  std::string flaw = "it has no closing tag";
  if (found.state == FoundDocument::State::kWhole) {
    reading.screen = cache.Get(found.document, Screen::Parse);
    if (ReasonOf(reading.screen.status()) != v1::REASON_INVALID_ARGUMENT) {
      return reading;
    }
    flaw = std::string(reading.screen.status().message());
  }
  const absl::Status failure =
      ExplainFailure(SortWords(output), result.exit_code);
  if (failure.ok()) {
    MarkCutOff(reading, flaw);
  } else {
    reading.screen = failure;
  }
  return reading;
}

}  // namespace uiwire::service
