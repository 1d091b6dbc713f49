#include "tests/sim/packages.h"

#include <regex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace uiwire::sim {

Packages::Packages() {
  Start(Add({}));
  Add({.package = "com.android.chrome",
       .version_code = 120,
       .version_name = "120.0"})
      .system = true;
}

App& Packages::Add(const Apk& apk) {
  App& app = apps[apk.package];
  app.apk = apk;
  app.code_path = absl::StrFormat("/data/app/%s-%d", apk.package, ++installs_);
  if (app.uid == 0) app.uid = ++last_uid_;
  return app;
}

void Packages::Start(App& app) {
  if (app.pid != 0) return;
  app.pid = ++last_pid_;
  LogFromSystem(
      'I', absl::StrFormat("Start proc %d:%s/u0a%d for top-activity {%s/.Main}",
                           app.pid, app.apk.package, app.uid - 10'000,
                           app.apk.package));
  LogFrom(app, 'I', "Demo", "onCreate");
}

void Packages::Kill(App& app, const std::string& why) {
  if (app.pid == 0) return;
  LogFromSystem('I', absl::StrFormat("Killing %d:%s/u0a%d (adj 0): %s",
                                     std::exchange(app.pid, 0), app.apk.package,
                                     app.uid - 10'000, why));
}

void Packages::Crash(App& app, bool native) {
  const std::string& name = app.apk.package;
  if (native) {
    const std::string shown =
        name.substr(name.size() - std::min<size_t>(name.size(), 15));
    log.Write(
        {"crash", app.uid, app.pid, 'F', "libc",
         absl::StrFormat("Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), "
                         "fault addr 0x0 in tid %d (%s), pid %d (%s)",
                         app.pid, shown, app.pid, shown)});
  } else {
    log.Write({"crash", app.uid, app.pid, 'E', "AndroidRuntime",
               absl::StrFormat(
                   "FATAL EXCEPTION: main\nProcess: %s, PID: "
                   "%d\njava.lang.IllegalStateException: the cart is "
                   "empty\n\tat %s.Checkout.total(Checkout.java:42)\n\tat "
                   "%s.Checkout.onCreate(Checkout.java:17)\n\tat "
                   "android.app.Activity.performCreate(Activity.java:8595)"
                   "\n\tat android.os.Looper.loop(Looper.java:294)",
                   name, app.pid, name, name)});
  }
  LogFromSystem('I', absl::StrFormat("Process %s (pid %d) has died: fg  TOP",
                                     name, std::exchange(app.pid, 0)));
}

void Packages::Hang(const App& app) {
  LogFromSystem('E',
                absl::StrFormat("ANR in %s (%s/.Main)\nPID: %d\nReason: Input "
                                "dispatching timed out\nLoad: 1.2 / 0.8 / 0.5",
                                app.apk.package, app.apk.package, app.pid));
}

bool IsRuntimePermission(const std::string& name, int sdk) {
  static const auto& dangerous = *new std::regex(
      R"(android\.permission\.(CAMERA|RECORD_AUDIO|ACCESS_(FINE|COARSE)_LOCATION|(READ|WRITE)_(CONTACTS|CALENDAR|EXTERNAL_STORAGE)))");
  return std::regex_match(name, dangerous) ||
         (sdk >= 33 && name == "android.permission.POST_NOTIFICATIONS");
}

}  // namespace uiwire::sim
