#include "service/drivers/android/agent/process.h"

#include <atomic>
#include <ctime>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"
#include "adb/sync.h"
#include "service/base/log.h"
#include "service/base/random.h"
#include "service/base/thread_pool.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {
namespace {

// A gesture may take 10 s, and a slow phone as long to start a runtime.
constexpr Duration kAgentLimit = 30s;

absl::Status AgentDidNotStart(absl::string_view why) {
  if (absl::StrContains(why, "already registered")) {
    return Error(v1::REASON_UIAUTOMATOR_FAILED,
                 "the agent did not start: another tool holds UiAutomation")
        .Detail("conflict", "UiAutomation")
        .Remedy(
            "Stop other automation on the phone (Appium, Maestro, a UI test).");
  }
  return Error(v1::REASON_UIAUTOMATOR_FAILED, "the agent did not start: ", why)
      .Remedy("Check `adb logcat -b crash`, or use another driver.");
}

}  // namespace

absl::Status AgentProcess::Ensure() {
  if (requests_ && requests_->IsQuiet() &&
      listener_.wait_for(0s) != std::future_status::ready)
    return absl::OkStatus();
  Stop();
  ASSIGN_OR_RETURN(const adb::CommandResult version,
                   shell_.RunAlone("getprop ro.build.version.sdk"));
  if (int sdk = 0; absl::SimpleAtoi(version.out, &sdk) && sdk < kOldestSdk) {
    return Error(v1::REASON_UNSUPPORTED, "the agent needs Android 8 (API ",
                 kOldestSdk, "), and this phone has API ", sdk)
        .Remedy("Use the uiautomator driver.");
  }
  const std::string name = "uiwire-agent-" + RandomHex(8);
  const std::string path = "/data/local/tmp/" + name + ".dex";
  RETURN_IF_ERROR(Push(path));
  absl::Status started = Launch(path, name);
  // An agent whose link has just dropped takes a moment to notice, and to let
  // go.
  for (const Instant limit = Now() + 1s;
       Error(started).detail().details().contains("conflict") &&
       Now() < limit && !shell_.transport().interrupt->Wait(Now() + 200ms);)
    started = Launch(path, name);
  // The runtime has the file open by now. Any other is from a start that broke
  // off. Android 8 and 9 leave a compiled copy too.
  shell_
      .RunAlone(
          "rm -f /data/local/tmp/uiwire-agent-*.dex "
          "/data/local/tmp/oat/*/uiwire-agent-*")
      .IgnoreError();
  if (!started.ok()) {
    Abandon();
    return started;
  }
  static std::atomic<uint32_t> runs = 0;
  run_ = ++runs;
  LogInfo("started the agent", {{"device", shell_.transport().serial}});
  return absl::OkStatus();
}

absl::Status AgentProcess::Push(const std::string& path) {
  const absl::Status pushed = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(adb::Sync sync,
                     adb::Sync::Open(shell_.transport(), Now() + kAgentLimit));
    RETURN_IF_ERROR(sync.BeginSend(path, 0100444));
    RETURN_IF_ERROR(sync.Send(AgentDex()));
    return sync.EndSend(std::time(nullptr));
  }();
  if (pushed.ok() || adb::FailureOf(pushed) != adb::Failure::kFileRefused)
    return FromAdb(pushed);
  return AgentDidNotStart(
      absl::StrCat("its file was refused: ", pushed.message()));
}

absl::Status AgentProcess::Launch(const std::string& path,
                                  const std::string& socket_name) {
  const Instant limit = Now() + kAgentLimit;
  absl::StatusOr<adb::Socket> stream = shell_.transport().Open(
      absl::StrCat("shell,v2,raw:CLASSPATH=", path,
                   " exec app_process / uiwire.agent.Main ", socket_name),
      limit);
  RETURN_IF_ERROR(FromAdb(stream.status()));
  stdio_ = *std::move(stream);
  AgentOutput output;
  AgentOutput errors;
  while (!output.ready()) {
    const absl::StatusOr<adb::ShellPacket> packet =
        adb::ReadPacket(*stdio_, limit);
    if (!packet.ok() && Now() >= limit)
      return AgentDidNotStart("it was not ready after 30s");
    RETURN_IF_ERROR(FromAdb(packet.status()));
    if (packet->kind == adb::PacketKind::kExit) {
      const std::string words =
          output.words().empty() ? errors.words() : output.words();
      return AgentDidNotStart(words.empty() ? "it exited without a word"
                                            : words);
    }
    (packet->kind == adb::PacketKind::kStdout ? output : errors)
        .Add(packet->payload);
  }
  listener_ = std::async(std::launch::async, [this, output]() mutable {
    NameThisThread("notices");
    for (absl::StatusOr<adb::ShellPacket> packet;
         (packet = adb::ReadPacket(*stdio_, Now() + 365 * 24 * 60min)).ok() &&
         packet->kind != adb::PacketKind::kExit;) {
      if (packet->kind == adb::PacketKind::kStdout &&
          output.Add(packet->payload))
        on_change_();
    }
  });

  stream = shell_.transport().Open("localabstract:" + socket_name, limit);
  if (!stream.ok() && adb::FailureOf(stream.status()) == adb::Failure::kRefused)
    return AgentDidNotStart("adbd may not connect to its socket");
  RETURN_IF_ERROR(FromAdb(stream.status()));
  requests_ = *std::move(stream);
  return absl::OkStatus();
}

absl::StatusOr<AgentReply> AgentProcess::Exchange(
    const nlohmann::json& request) {
  // Each key waits for the app to take it.
  const size_t keys =
      request.value("op", "") == "type" ? request.value("text", "").size() : 0;
  const Instant limit = Now() + kAgentLimit + static_cast<int>(keys) * 50ms;
  const absl::Status sent =
      requests_->Write(EncodeAgentRequest(request), limit);
  absl::StatusOr<AgentReply> reply =
      sent.ok() ? ReadAgentReply(*requests_, limit) : sent;
  if (reply.ok()) return reply;
  Stop();  // Or it would go on typing.
  return adb::MarkMayHaveRun(reply.status());
}

void AgentProcess::Stop() {
  if (listener_.valid() &&
      stdio_
          ->Write(adb::EncodePacket(adb::PacketKind::kCloseStdin, ""),
                  Now() + 1s)
          .ok())
    listener_.wait_for(2s);
  Abandon();
}

void AgentProcess::Abandon() {
  if (stdio_) stdio_->Shutdown();
  if (listener_.valid()) listener_.get();
  stdio_.reset();
  requests_.reset();
}

}  // namespace uiwire::service
