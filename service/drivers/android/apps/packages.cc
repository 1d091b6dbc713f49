#include "service/drivers/android/apps/packages.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "adb/shell_protocol.h"
#include "re2/re2.h"
#include "service/base/text.h"
#include "service/drivers/android/shell_input.h"

namespace uiwire::service {

absl::Status CheckPackage(const std::string& package,
                          const std::string& field) {
  static const RE2& name = *new RE2(R"([A-Za-z][\w-]*(\.[\w-]+)*)");
  if (package.size() <= 255 && RE2::FullMatch(package, name))
    return absl::OkStatus();
  return InvalidField(field, Quoted(package),
                      " is not a package name such as com.example.app");
}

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

absl::StatusOr<int> CurrentUser(const ShellSession& shell) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell.Query("am get-current-user"));
  int user = 0;
  return absl::SimpleAtoi(result.out, &user) ? user : 0;
}

absl::StatusOr<InstalledApp> ReadApp(const ShellSession& shell,
                                     const std::string& package) {
  ASSIGN_OR_RETURN(const int user, CurrentUser(shell));
  ASSIGN_OR_RETURN(const adb::CommandResult dump,
                   shell.Query("dumpsys package " + adb::Quote(package)));
  if (std::optional<InstalledApp> app = ParseApp(dump.out, package, user))
    return *std::move(app);
  if (dump.exit_code != 0 ||
      absl::StrContains(dump.out + dump.err, "Can't find service"))
    return CommandFailed("describe its apps", dump);
  return Error(v1::REASON_APP_NOT_FOUND, "no app named ", package,
               " is installed")
      .Remedy("Install it, or check its name with `uiwire apps --system`.");
}

absl::StatusOr<std::set<int>> ReadPids(const ShellSession& shell,
                                       const std::string& package) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell.Query("pidof " + adb::Quote(package)));
  std::set<int> pids;
  for (const absl::string_view word : absl::StrSplit(result.out, ' ')) {
    if (int pid = 0; absl::SimpleAtoi(word, &pid)) pids.insert(pid);
  }
  return pids;
}

}  // namespace uiwire::service
