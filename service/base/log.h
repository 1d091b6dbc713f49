#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace uiwire::service {

// One event a line, on standard error. Text from a caller or a device goes in a
// field, where it is escaped. An empty field is left out.
using LogFields = std::vector<std::pair<absl::string_view, std::string>>;

enum class LogFormat { kText, kJson };

// Call before any thread starts.
void SetLogFormat(LogFormat format);

void LogInfo(absl::string_view event, const LogFields& fields = {});
void LogWarning(absl::string_view event, const LogFields& fields = {});

// Records who did what to a phone, or was refused.
void LogAudit(absl::string_view event, const LogFields& fields);

}  // namespace uiwire::service
