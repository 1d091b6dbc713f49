#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "service/base/clock.h"
#include "uiwire/v1/device.pb.h"

namespace uiwire::service {

// Times on a phone are in milliseconds since 1970, by its own clock.
struct LogLine {
  int64_t time = 0;
  std::optional<int> uid;
  int pid = 0;
  int tid = 0;
  v1::LogLevel level = v1::LOG_LEVEL_UNSPECIFIED;
  std::string tag;
  std::string message;
};

using LogLinePtr = std::shared_ptr<const LogLine>;
using LogLines = std::vector<LogLinePtr>;

// The letter of each v1::LogLevel.
inline constexpr absl::string_view kLogLevels = "?VDIWEF";

struct Crash {
  enum Kind { kException, kNative, kNotResponding } kind;
  int64_t time = 0;
  std::string app;
  bool is_name_cut = false;  // `app` is only the end of its package's name.
  std::vector<std::string> lines;  // The first few that say why.

  bool IsOf(absl::string_view package) const {
    return app == package || (is_name_cut && absl::EndsWith(package, app));
  }
};

// A device's log. Lists have the oldest first.
class Logs {
 public:
  static constexpr char kName[] = "log";

  // It learns an app's processes from the log, so it must see every line in
  // order.
  using AppFilter = std::function<bool(const LogLine&)>;

  virtual ~Logs() = default;

  // UNSUPPORTED if this release's log cannot be followed.
  virtual absl::Status Check() = 0;
  virtual absl::StatusOr<int64_t> ReadTime() = 0;
  virtual absl::StatusOr<LogLines> ReadFrom(int64_t time) = 0;
  virtual absl::StatusOr<LogLines> ReadLast(int count) = 0;
  virtual absl::StatusOr<std::vector<Crash>> ReadCrashes() = 0;
  // The app need not be installed yet.
  virtual absl::StatusOr<AppFilter> FilterFor(const std::string& package) = 0;
  // Passes on the lines from `time` on as they come, and returns why that
  // ended.
  virtual absl::Status Follow(
      int64_t time, const std::function<void(LogLines)>& on_lines) = 0;
};

}  // namespace uiwire::service
