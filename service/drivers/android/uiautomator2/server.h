#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "service/drivers/android/android_shell.h"
#include "service/drivers/android/uiautomator2/apks.h"
#include "service/drivers/webdriver/webdriver.h"

namespace uiwire::service {

// The life of the UiAutomator2 server on one phone: install, start, session,
// recovery and stop. Errors are in callers' terms.
// Ownership: borrows its arguments. Threads: the device's worker.
class Uia2Server {
 public:
  // Deeper nodes would be left out without a word. The server allows no more.
  static constexpr int kDepthLimit = 500;

  // `may_be_running` outlives links, since the server does too.
  Uia2Server(AndroidShell& shell, ApkStore& apks,
             std::atomic<bool>& may_be_running);

  // Makes sure of a running server with our session and settings.
  absl::Status Ensure();

  // Sends a request that changes nothing, again after a crash or a replaced
  // session. `path` is under the session. With a body it is a POST.
  absl::StatusOr<HttpReply> Read(const std::string& path,
                                 const Json& body = nullptr);

  // Sends input once. Empty if the session had been replaced, in which case
  // nothing happened and the caller may start over.
  absl::StatusOr<std::optional<WebDriverReply>> Write(const std::string& path,
                                                      const Json& body,
                                                      const Gate& gate);

  // Does nothing unless we may have started it.
  void Stop();

 private:
  absl::Status Start();
  absl::Status AwaitReady();
  absl::Status OpenSession();
  // Reads what the instrumentation printed. Returns false once it has ended.
  bool DrainInstrumentation();
  absl::StatusOr<HttpReply> Exchange(const HttpRequest& request,
                                     Duration limit);
  absl::StatusOr<Json> SetUpCall(const HttpRequest& request);
  // The next Ensure() starts afresh, which also ends a handler that is stuck.
  void PresumeDead();

  AndroidShell& shell_;
  ApkStore& apks_;
  std::atomic<bool>& may_be_running_;
  HttpClient http_;
  std::optional<adb::Socket>
      instrumentation_;  // The server lives while this does.
  std::string last_words_;
  bool ready_ = false;
  std::string session_;  // "/session/ID", or empty.
};

}  // namespace uiwire::service
