#include "service/drivers/android/apps/packages.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/android/dumpsys.h"

namespace uiwire::service {
namespace {

// From output whose first line is that of `am get-current-user`.
int UserIn(absl::string_view output) {
  int user = 0;
  return absl::SimpleAtoi(output.substr(0, output.find('\n')), &user) ? user
                                                                      : 0;
}

}  // namespace

std::string InstalledApp::Arguments() const {
  return absl::StrCat("--user ", user, " ", adb::Quote(package));
}

std::optional<InstalledApp> ParseApp(absl::string_view dump,
                                     const std::string& package, int user) {
  std::optional<InstalledApp> app;
  std::set<std::string> granted;
  bool is_ours = false;
  bool is_our_user = true;
  absl::string_view list;  // The heading of the permissions being read.
  size_t list_indent = 0;
  for (const absl::string_view whole :
       absl::StrSplit(dump, '\n', absl::SkipWhitespace())) {
    const size_t indent = whole.find_first_not_of(' ');
    absl::string_view line = absl::StripAsciiWhitespace(whole);
    const auto number = [&](auto& value) {
      return absl::SimpleAtoi(line.substr(0, line.find_first_of(" :")), &value);
    };
    if (indent <= list_indent) list = "";
    if (indent <= 2) {
      // An updated system app has a second, older block. Apps that share a uid
      // share its grants.
      is_ours = absl::StartsWith(
          line, app ? "SharedUser [" : "Package [" + package + "]");
      is_our_user = true;
      if (is_ours && !app) app = {package, user};
    } else if (!is_ours) {
      continue;
    } else if (!list.empty()) {
      const std::string name =
          ValidUtf8(line.substr(0, line.find_first_of(":,")));
      if (list == "requested permissions:") app->permissions[name];
      if (is_our_user && absl::StrContains(line, "granted="))
        app->listed.insert(name);
      if (!is_our_user || !absl::StrContains(line, "granted=true")) continue;
      granted.insert(name);
      if (list == "install permissions:") app->granted_at_install.insert(name);
    } else if (absl::EndsWith(line, " permissions:")) {
      list = line;
      list_indent = indent;
    } else if (int found = 0;
               absl::ConsumePrefix(&line, "User ") && number(found)) {
      is_our_user = found == user;
      if (is_our_user && absl::StrContains(line, " installed=false"))
        return std::nullopt;
      app->has_other_users |=
          !is_our_user && absl::StrContains(line, " installed=true");
    } else if (absl::ConsumePrefix(&line, "codePath=")) {
      app->code_path = std::string(line);
    } else if (absl::StartsWith(line, "flags=[") ||
               absl::StartsWith(line, "pkgFlags=[")) {
      app->system |= absl::StrContains(line, " SYSTEM ");
    } else if (absl::ConsumePrefix(&line, "versionName=")) {
      app->version_name = line == "null" ? "" : OneLine(line);
    } else if (absl::ConsumePrefix(&line, "versionCode=")) {
      number(app->version_code);
    } else if (absl::ConsumePrefix(&line, "userId=") ||
               absl::ConsumePrefix(&line, "appId=")) {
      number(app->app_id);
    }
  }
  if (!app) return app;
  for (auto& [name, has] : app->permissions) has = granted.contains(name);
  return app;
}

absl::StatusOr<int> CurrentUser(const AdbSession& adb) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   adb.Query("am get-current-user"));
  return UserIn(result.out);
}

absl::StatusOr<std::map<std::string, int64_t>> ListPackages(
    const AdbSession& adb, const std::string& options) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   adb.Query("pm list packages" + options));
  std::map<std::string, int64_t> packages;
  for (absl::string_view line : absl::StrSplit(result.out, '\n')) {
    if (!absl::ConsumePrefix(&line, "package:")) continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, " versionCode:");
    int64_t version = 0;
    packages[OneLine(parts.first, 255)] =
        absl::SimpleAtoi(parts.second, &version) ? version : 0;
  }
  if (packages.empty() &&
      (result.exit_code != 0 || !result.out.empty() || !result.err.empty()))
    return CommandFailed("list its apps", result);
  return packages;
}

absl::StatusOr<InstalledApp> ReadApp(const AdbSession& adb,
                                     const std::string& package,
                                     std::optional<int> known_user) {
  ASSIGN_OR_RETURN(const adb::CommandResult dump,
                   adb.Query(absl::StrCat(
                       known_user ? "" : "am get-current-user 2>/dev/null; ",
                       "dumpsys package ", adb::Quote(package))));
  const int user = known_user.value_or(UserIn(dump.out));
  const std::string words = dump.out + dump.err;
  if (IsCutShort(words)) {
    return Error(v1::REASON_TIMEOUT,
                 "the phone's package manager did not finish describing ",
                 package)
        .Because(Cause::kUnreadable)
        .Remedy("Try again when the phone is less busy.");
  }
  if (std::optional<InstalledApp> app = ParseApp(dump.out, package, user))
    return *std::move(app);
  if (dump.exit_code != 0 || absl::StrContains(words, "Can't find service"))
    return CommandFailed("describe its apps", dump);
  // Older releases are silent about an app that is not there, as a dump that
  // broke off is.
  if (!absl::StrContains(words, "Unable to find package") &&
      !absl::StrContains(words, " installed=false")) {
    ASSIGN_OR_RETURN(const auto all,
                     ListPackages(adb, absl::StrCat(" --user ", user)));
    if (all.empty() || all.contains(package))
      return CommandFailed("describe " + package, dump);
  }
  return Error(v1::REASON_APP_NOT_FOUND, "no app named ", package,
               " is installed")
      .Remedy("Install it, or check its name with `uiwire apps --system`.");
}

absl::StatusOr<Pids> ReadPids(const AdbSession& adb,
                              const std::string& package) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   adb.Query("pidof " + adb::Quote(package)));
  std::set<int> pids;
  for (const absl::string_view word :
       absl::StrSplit(result.out, absl::ByAnyChar(" \n"))) {
    if (int pid = 0; absl::SimpleAtoi(word, &pid)) pids.insert(pid);
  }
  // Its way of saying "none" is exit code 1.
  return pids.empty() && result.exit_code != 1 ? Pids() : pids;
}

absl::StatusOr<Confirmation> ConfirmStopped(const AdbSession& adb,
                                            const std::string& package,
                                            const Pids& before) {
  if (!before || before->empty())
    return Confirmation::ConfirmedIf(before.has_value(), "stopped");
  Pids now;
  ASSIGN_OR_RETURN(
      const bool is_over, adb.Await(2s, [&]() -> absl::StatusOr<bool> {
        ASSIGN_OR_RETURN(now, ReadPids(adb, package));
        return !now || std::ranges::find_first_of(*now, *before) == now->end();
      }));
  if (is_over) return Confirmation::ConfirmedIf(now.has_value(), "stopped");
  // It may be a work profile's, which pidof does not tell apart.
  if (ReadApp(adb, package).value_or(InstalledApp()).has_other_users)
    return Confirmation::Unverified("stopped");
  return NotConfirmed(
             "stopped", package,
             " was told to stop, and the same process is still running")
      .Remedy(
          "Android does not stop a device owner's app, nor kill one that is in "
          "use.");
}

}  // namespace uiwire::service
