#pragma once

#include <functional>
#include <future>
#include <optional>

#include "service/drivers/android/agent/protocol.h"
#include "service/drivers/android/android_shell.h"

namespace uiwire::service {

// agent.dex, which the build turns into a source file.
absl::string_view AgentDex();

// The life of the agent on one phone. It runs for as long as its shell stream
// stays open, and a thread of ours reads its notices from that stream.
// Ownership: borrows the shell. Threads: the device's worker.
class AgentProcess {
 public:
  static constexpr int kOldestSdk = 26;

  // `on_change` runs on that thread, for each notice.
  AgentProcess(AndroidShell& shell, std::function<void()> on_change)
      : shell_(shell), on_change_(std::move(on_change)) {}
  ~AgentProcess() { Abandon(); }

  // Starts it unless it is running. Errors are in callers' terms.
  absl::Status Ensure();
  // One request, after Ensure(). Errors are the adb library's, and end the
  // agent.
  absl::StatusOr<AgentReply> Exchange(const nlohmann::json& request);
  // Waits until it has let go of UiAutomation.
  void Stop();

  // No other run, on any phone, has the same number.
  uint32_t run() const { return run_; }

 private:
  absl::Status Push(const std::string& path);
  absl::Status Launch(const std::string& path, const std::string& socket_name);
  void Abandon();

  AndroidShell& shell_;
  const std::function<void()> on_change_;
  uint32_t run_ = 0;
  std::optional<adb::Socket> stdio_;
  std::optional<adb::Socket> requests_;
  std::future<void> listener_;  // Ready once the agent has ended.
};

}  // namespace uiwire::service
