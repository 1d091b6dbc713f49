#include "client/cli/print.h"

#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"

namespace uiwire::cli {
namespace {

size_t Columns(absl::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

std::string Printable(absl::string_view text, bool keep_lines) {
  std::string printable;
  printable.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_c1 = text[i] == '\xC2' && i + 1 < text.size() &&
                       (text[i + 1] & 0xE0) == 0x80;
    if (is_c1) {
      printable += absl::CHexEscape(text.substr(i++, 2));
    } else if (absl::ascii_iscntrl(text[i]) &&
               !(keep_lines && text[i] == '\n')) {
      printable += absl::CHexEscape(text.substr(i, 1));
    } else {
      printable += text[i];
    }
  }
  return printable;
}

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  return google::protobuf::util::MessageToJsonString(message, &json, options)
                 .ok()
             ? json
             : "{}";
}

std::string DescribeElement(const v1::Element& e) {
  std::string line = e.class_name().substr(e.class_name().rfind('.') + 1);
  if (!e.text().empty())
    absl::StrAppend(&line, e.showing_hint() ? " hint=\"" : " \"", e.text(),
                    "\"");
  if (!e.content_desc().empty())
    absl::StrAppend(&line, " label=\"", e.content_desc(), "\"");
  if (!e.resource_id().empty()) {
    const size_t prefix = e.resource_id().find(":id/");
    absl::StrAppend(
        &line, " testid=",
        e.resource_id().substr(prefix == std::string::npos ? 0 : prefix + 4));
  }
  if (e.has_bounds()) {
    absl::StrAppendFormat(&line, " [%d,%d][%d,%d]", e.bounds().left(),
                          e.bounds().top(), e.bounds().right(),
                          e.bounds().bottom());
  }
  for (const auto& [applies, word] :
       {std::pair(e.clickable(), " clickable"),
        {e.checkable() && e.checked(), " checked"},
        {e.checkable() && !e.checked(), " unchecked"},
        {e.scrollable(), " scrollable"},
        {e.password(), " password"},
        {e.focused(), " focused"},
        {e.selected(), " selected"},
        {!e.enabled(), " disabled"},
        {!e.visible(), " hidden"}}) {
    if (applies) line += word;
  }
  return Printable(line);
}

double ToSeconds(const google::protobuf::Duration& duration) {
  return duration.seconds() + duration.nanos() / 1e9;
}

std::string FormatLogEntry(const v1::LogEntry& entry) {
  static const absl::TimeZone zone = absl::LocalTimeZone();
  const absl::Time time = absl::FromUnixSeconds(entry.time().seconds()) +
                          absl::Nanoseconds(entry.time().nanos());
  return absl::StrFormat(
      "%s %5d %c %s: %s", absl::FormatTime("%m-%d %H:%M:%E3S", time, zone),
      entry.pid(),
      "?VDIWEF"[v1::LogLevel_IsValid(entry.level()) ? entry.level() : 0],
      Printable(entry.tag()),
      Printable(absl::StrReplaceAll(entry.message(), {{"\t", "    "}})));
}

std::string FormatTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S",
                          absl::FromUnixSeconds(time.seconds()),
                          absl::LocalTimeZone());
}

std::string FormatSize(int64_t bytes) {
  if (bytes < 1000) return absl::StrFormat("%d B", bytes);
  const char* unit = "kMGTPE";
  double size = bytes / 1000.0;
  for (; size >= 1000; size /= 1000) ++unit;
  return absl::StrFormat("%.1f %cB", size, *unit);
}

void PrintCommandOutput(const v1::CommandResult& result) {
  std::cout << (isatty(STDOUT_FILENO) != 0 ? Printable(result.output(), true)
                                           : result.output())
            << std::flush;
  std::cerr << (isatty(STDERR_FILENO) != 0
                    ? Printable(result.error_output(), true)
                    : result.error_output());
}

void WarnOfSilentNode(absl::string_view node) {
  std::cerr << "The node " << Printable(node)
            << " does not answer, so what it has is left out.\n";
}

void PrintStepLine(int number, absl::string_view summary) {
  std::cout << absl::StrFormat("%2d. %s", number, Printable(summary))
            << std::endl;
}

void PrintStepLine(const v1::StepResult& step) {
  PrintStepLine(step.number(), step.summary() +
                                   NotVerified(step.act().unverified()) +
                                   NotVerified(step.wait_for().unverified()));
}

std::string NotVerified(
    const google::protobuf::RepeatedPtrField<std::string>& checks) {
  return checks.empty()
             ? ""
             : " (not verified: " + absl::StrJoin(checks, ", ") + ")";
}

void WarnOfGaps(const v1::Snapshot& snapshot) {
  for (const int gap : snapshot.gaps())
    std::cerr << "Part of the screen may be missing: " << v1::Gap_Name(gap)
              << "\n";
}

void PrintTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], Columns(Printable(row[i])));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      absl::StrAppend(&line, cell,
                      std::string(widths[i] + 2 - Columns(cell), ' '));
    }
    std::cout << absl::StripTrailingAsciiWhitespace(line) << "\n";
  }
  std::cout.flush();
}

std::string DescribeFiring(const v1::RuleFiring& firing) {
  return Printable("a rule " + firing.summary() + " (" + firing.rule() + ")");
}

void PrintFirings(
    const google::protobuf::RepeatedPtrField<v1::RuleFiring>& firings) {
  for (const v1::RuleFiring& firing : firings)
    std::cerr << DescribeFiring(firing) << "\n";
}

}  // namespace uiwire::cli
