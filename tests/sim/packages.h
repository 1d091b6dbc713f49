#pragma once

#include <map>
#include <set>
#include <string>

#include "tests/sim/apk.h"
#include "tests/sim/device_log.h"

namespace uiwire::sim {

struct App {
  Apk apk;
  int uid = 0;
  bool system = false;
  int pid = 0;                    // Zero unless it is running.
  std::set<std::string> granted;  // Its runtime permissions.
  std::map<std::string, std::string> ops;
  std::string locales;
  std::string code_path;  // Each install has a folder of its own.
};

// The installed apps and their processes, and what Android logs about them.
class Packages {
 public:
  Packages();

  // Null if it is not installed.
  App* Find(const std::string& package) {
    return apps.contains(package) ? &apps.at(package) : nullptr;
  }
  App& Add(const Apk& apk);

  // Each does nothing if the app is already so.
  void Start(App& app);
  void Kill(App& app, const std::string& why);

  void LogFrom(const App& app, char level, const std::string& tag,
               const std::string& message) {
    log.Write({"main", app.uid, app.pid, level, tag, message});
  }
  void Crash(App& app, bool native);
  void Hang(const App& app);

  std::map<std::string, App> apps;
  DeviceLog log;

 private:
  void LogFromSystem(char level, const std::string& message) {
    log.Write({"system", 1000, 612, level, "ActivityManager", message});
  }

  int last_uid_ = 10'120;
  int last_pid_ = 4000;
  int installs_ = 0;
};

// Whether a user may grant and revoke it.
bool IsRuntimePermission(const std::string& name, int sdk);

}  // namespace uiwire::sim
