#pragma once

#include "service/drivers/driver.h"
#include "service/drivers/uiautomator2_server.h"

namespace uiwire {

// Reads and drives a phone through its UiAutomator2 server. What the server has
// no route for, such as starting an app, goes through the shell.
// Ownership: borrows its arguments. Threads: the device's worker.
class UiAutomator2 {
 public:
  UiAutomator2(Uia2Server& server, AndroidShell& shell)
      : server_(server), shell_(shell) {}

  Reading Capture();
  static absl::Status Check(const Input& input);
  absl::Status Send(const Input& input, const Gate& gate);

 private:
  absl::StatusOr<ScreenPtr> ReadScreen();
  absl::StatusOr<std::optional<WebDriverReply>> SendOnce(const Input& input,
                                                         const Gate& gate);
  absl::StatusOr<std::string> FocusedElement();

  Uia2Server& server_;
  AndroidShell& shell_;
  ScreenCache cache_;
};

}  // namespace uiwire
