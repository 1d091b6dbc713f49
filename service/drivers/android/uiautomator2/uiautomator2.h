#pragma once

#include "service/drivers/android/uiautomator2/server.h"
#include "service/drivers/driver.h"

namespace uiwire::service {

// Reads and drives a phone through its UiAutomator2 server. What the server has
// no route for, such as starting an app, goes through the shell.
// Ownership: borrows its arguments. Threads: the device's worker.
class UiAutomator2 {
 public:
  UiAutomator2(Uia2Server& server, AndroidShell& shell)
      : server_(server), shell_(shell) {}

  Reading Capture();
  std::optional<std::vector<Window>> ListWindows();
  static absl::Status Check(const Input& input);
  absl::Status Send(const Input& input, const Gate& gate);

 private:
  absl::StatusOr<ScreenPtr> ReadScreen();
  absl::StatusOr<std::optional<WebDriverReply>> SendOnce(const Input& input,
                                                         const Gate& gate);
  absl::StatusOr<Json> ReadValue(const std::string& path,
                                 const Json& body = nullptr);
  absl::StatusOr<std::string> FocusedElement();
  absl::StatusOr<std::string> ElementAt(const input::Value& value);
  absl::StatusOr<bool> IsPlaceholder(const input::Text& text, const Gate& gate);

  Uia2Server& server_;
  AndroidShell& shell_;
  ScreenCache cache_;
};

}  // namespace uiwire::service
