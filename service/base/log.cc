#include "service/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

LogFormat log_format = LogFormat::kText;

// In ASCII, so that no value can break a line or speak to a terminal.
std::string AsJsonString(absl::string_view text) {
  return nlohmann::json(CutToBytes(ValidUtf8(text), 1000))
      .dump(-1, ' ', /*ensure_ascii=*/true);
}

bool IsBareWord(absl::string_view text) {
  return text.size() < 200 && std::ranges::all_of(text, [](char c) {
           return absl::ascii_isgraph(c) && c != '"' && c != '=' && c != '\\';
         });
}

void WriteLine(absl::string_view level, absl::string_view event,
               const LogFields& fields) {
  static spdlog::logger& logger = *[] {
    auto* plain = new spdlog::logger(
        "uiwired", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    plain->set_pattern("%v");
    return plain;
  }();
  const bool json = log_format == LogFormat::kJson;
  const std::string time = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(),
                                            absl::UTCTimeZone());
  std::string line =
      json ? absl::StrCat(R"({"time":")", time, R"(","level":")", level,
                          R"(","event":)", AsJsonString(event))
           : absl::StrCat(time, " ", level, " ", event);
  for (const auto& [key, value] : fields) {
    if (value.empty()) continue;
    if (json) {
      absl::StrAppend(&line, ",\"", key, "\":", AsJsonString(value));
    } else {
      absl::StrAppend(&line, " ", key, "=",
                      IsBareWord(value) ? value : AsJsonString(value));
    }
  }
  logger.info(json ? line + "}" : line);
}

}  // namespace

void SetLogFormat(LogFormat format) { log_format = format; }

void LogInfo(absl::string_view event, const LogFields& fields) {
  WriteLine("info", event, fields);
}

void LogWarning(absl::string_view event, const LogFields& fields) {
  WriteLine("warning", event, fields);
}

void LogAudit(absl::string_view event, const LogFields& fields) {
  WriteLine("audit", event, fields);
}

}  // namespace uiwire::service
