#pragma once

#include "service/drivers/android/android_shell.h"
#include "service/drivers/android/uiautomator2/server.h"
#include "service/drivers/driver.h"

namespace uiwire::service {

// Reads and drives a phone through its UiAutomator2 server. What the server has
// no route for, such as opening a panel, goes through the shell.
// Ownership: borrows its arguments. Threads: the device's worker.
class UiAutomator2 final : public Driver {
 public:
  UiAutomator2(AndroidShell& shell, ApkStore& apks,
               std::atomic<bool>& may_be_running)
      : server_(shell, apks, may_be_running), shell_(shell) {}

  absl::Status Start() override { return server_.Ensure(); }
  void Stop() override { server_.Stop(); }
  Reading Capture() override {
    return ReadingOf(ReadScreen(), v1::DRIVER_UIAUTOMATOR2);
  }
  std::optional<std::vector<Window>> ListWindows() override;
  absl::Status Check(const Input& input) override;
  absl::Status Send(const Input& input, const Gate& gate) override;
  bool HasFocus(const Node& field) override;

 private:
  absl::StatusOr<ScreenPtr> ReadScreen();
  absl::StatusOr<std::optional<WebDriverReply>> SendOnce(const Input& input,
                                                         const Gate& gate);
  absl::StatusOr<Json> ReadValue(const std::string& path,
                                 const Json& body = nullptr);
  absl::StatusOr<std::string> FocusedElement();
  absl::StatusOr<std::string> ElementAt(const input::Value& value);

  Uia2Server server_;
  AndroidShell& shell_;
  ScreenCache cache_;
};

}  // namespace uiwire::service
