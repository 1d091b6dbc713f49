#pragma once

#include "service/drivers/android/agent/process.h"
#include "service/drivers/android/android_shell.h"

namespace uiwire::service {

// Reads and drives a phone through our own program on it. Panels and the
// keyboard go through the shell.
// Ownership: borrows the shell. Threads: the device's worker.
class Agent final : public Driver {
 public:
  Agent(AndroidShell& shell, std::function<void()> on_change)
      : shell_(shell), process_(shell, std::move(on_change)) {}

  absl::Status Start() override { return process_.Ensure(); }
  void Stop() override { process_.Stop(); }

  Reading Capture() override;
  std::optional<std::vector<Window>> ListWindows() override;
  absl::Status Check(const Input& input) override;
  absl::Status Send(const Input& input, const Gate& gate) override {
    return SendTo({}, input, gate);
  }
  absl::Status SendTo(const NodeHandle& node, const Input& input,
                      const Gate& gate) override;
  ScreenPtr ReadNode(const NodeHandle& node) override;
  std::optional<std::string> ReadClipboard() override;

 private:
  absl::StatusOr<AgentReply> ReadTree();
  // Null if the node is from another run of the agent, or from none.
  nlohmann::json NameOf(const NodeHandle& node) const;

  AndroidShell& shell_;
  AgentProcess process_;
  ScreenCache cache_;

  bool has_all_windows_ = false;
};

}  // namespace uiwire::service
