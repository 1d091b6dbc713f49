#include "service/drivers/android/uiautomator2/server.h"

#include "adb/failure.h"
#include "adb/shell_protocol.h"
#include "service/base/log.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/uiautomator2/install.h"

namespace uiwire::service {
namespace {

// A read may spend 10 s looking for a window, and a gesture may take as long.
constexpr Duration kRequestLimit = 30s;

std::string ForceStopCommand() {
  return absl::StrCat("am force-stop ", kUia2Package, "; am force-stop ",
                      kUia2TestPackage);
}

std::string InstrumentCommand(int sdk) {
  // Without the flag, a toast makes reads fail. Older versions refuse it.
  return absl::StrCat(
      "am instrument -w ", sdk >= 28 ? "--no-hidden-api-checks " : "",
      "-e disableAnalytics true -e DISABLE_SUPPRESS_ACCESSIBILITY_SERVICES "
      "true ",
      kUia2TestPackage, "/androidx.test.runner.AndroidJUnitRunner");
}

// The server raises this before its handler runs.
bool IsUnknownSession(const HttpReply& reply) {
  if (reply.status != 404) return false;
  const absl::StatusOr<WebDriverReply> parsed = ParseWebDriverReply(reply);
  return parsed.ok() && parsed->error == "invalid session id";
}

template <typename... Parts>
Error ServerFailed(const Parts&... parts) {
  return Error(v1::REASON_UIAUTOMATOR_FAILED, "the UiAutomator2 server ",
               parts...)
      .Remedy(
          "Stop other automation on the phone (Appium, Maestro, a UI test) and "
          "check "
          "`adb logcat -s appium`, or use the uiautomator driver.");
}

}  // namespace

Uia2Server::Uia2Server(AndroidShell& shell, ApkStore& apks,
                       std::atomic<bool>& may_be_running)
    : shell_(shell),
      apks_(apks),
      may_be_running_(may_be_running),
      http_([&shell](adb::Deadline deadline) {
        return shell.transport().Open("tcp:6790", deadline);
      }) {}

absl::Status Uia2Server::Ensure() {
  if (!DrainInstrumentation() || !ready_) {
    absl::Status started = Start();
    if (!started.ok()) {
      Stop();
      return started;
    }
  }
  return session_.empty() ? OpenSession() : absl::OkStatus();
}

void Uia2Server::PresumeDead() {
  ready_ = false;
  session_.clear();
  http_.Close();
}

bool Uia2Server::DrainInstrumentation() {
  while (instrumentation_ && !instrumentation_->IsQuiet()) {
    const absl::StatusOr<adb::ShellPacket> packet =
        adb::ReadPacket(*instrumentation_, Now() + 5s);
    if (!packet.ok() || packet->kind == adb::PacketKind::kExit) {
      instrumentation_.reset();
    } else if (last_words_.size() < 4096) {
      last_words_ += packet->payload;
    }
  }
  return instrumentation_.has_value();
}

absl::Status Uia2Server::Start() {
  PresumeDead();
  ASSIGN_OR_RETURN(const int sdk, EnsureUia2Installed(shell_, apks_));
  // A leftover server would go on answering for a moment while being replaced.
  RETURN_IF_ERROR(shell_.RunAlone(ForceStopCommand()).status());
  instrumentation_.reset();
  last_words_.clear();
  may_be_running_ = true;
  absl::StatusOr<adb::Socket> stream = shell_.transport().Open(
      "shell,v2,raw:" + InstrumentCommand(sdk), Now() + kRequestLimit);
  if (!stream.ok()) return FromAdb(stream.status());
  instrumentation_ = *std::move(stream);
  RETURN_IF_ERROR(AwaitReady());
  ready_ = true;
  LogInfo("started the UiAutomator2 server",
          {{"device", shell_.transport().serial}});
  return absl::OkStatus();
}

absl::Status Uia2Server::AwaitReady() {
  const Instant limit = Now() + 45s;
  for (Duration pause = 10ms; Now() < limit;
       pause = std::min<Duration>(2 * pause, 200ms)) {
    absl::Status status = Exchange({"GET", "/status"}, 5s).status();
    if (status.ok()) return status;
    const adb::Failure failure = adb::FailureOf(status);
    if (failure != adb::Failure::kRefused &&
        failure != adb::Failure::kLinkLost &&
        failure != adb::Failure::kTimedOut) {
      return FromAdb(status);
    }
    if (shell_.transport().interrupt->Wait(Now() + pause) ||
        (!DrainInstrumentation() && last_words_.empty())) {
      return FromAdb(adb::Fail(adb::Failure::kLinkLost, "the stream ended"));
    }
    if (!instrumentation_)
      return ServerFailed("did not start: ", OneLine(last_words_, 300));
  }
  return ServerFailed("was not ready after 45s");
}

absl::StatusOr<HttpReply> Uia2Server::Exchange(const HttpRequest& request,
                                               Duration limit) {
  RETURN_IF_ERROR(http_.Connect(Now() + limit));
  return http_.Exchange(request, Now() + limit);
}

absl::StatusOr<Json> Uia2Server::SetUpCall(const HttpRequest& request) {
  const absl::StatusOr<HttpReply> reply = Exchange(request, kRequestLimit);
  if (!reply.ok()) {
    PresumeDead();
    return FromAdb(reply.status());
  }
  ASSIGN_OR_RETURN(WebDriverReply parsed, ParseWebDriverReply(*reply));
  if (parsed.error.empty()) return std::move(parsed.value);
  return ServerFailed("refused a session: ",
                      OneLine(parsed.error + ": " + parsed.message))
      .Retryable(IsUnknownSession(*reply));
}

absl::Status Uia2Server::OpenSession() {
  // With no idle wait a moving screen can be read; we check stillness
  // ourselves.
  const Json essential = {{"waitForIdleTimeout", 0},
                          {"snapshotMaxDepth", kDepthLimit}};
  Json settings = {{"enableNotificationListener", true},
                   {"shutdownOnPowerDisconnect", false}};
  settings.update(essential);

  ASSIGN_OR_RETURN(
      const Json created,
      SetUpCall({"POST", "/session",
                 R"({"capabilities":{"alwaysMatch":{},"firstMatch":[{}]}})"}));
  const std::string id = IdIn(created, "sessionId");
  if (id.empty()) return ServerFailed("gave no session id");
  const std::string path = absl::StrCat("/session/", id, "/appium/settings");
  RETURN_IF_ERROR(
      SetUpCall({"POST", path, Json{{"settings", settings}}.dump()}).status());
  // It answers 200 even to a setting that it ignores.
  ASSIGN_OR_RETURN(const Json applied, SetUpCall({"GET", path}));
  for (const auto& [name, value] : essential.items()) {
    if (!applied.contains(name) || applied[name] != value) {
      return ServerFailed("ignored the setting ", name);
    }
  }
  session_ = "/session/" + id;
  return absl::OkStatus();
}

absl::StatusOr<HttpReply> Uia2Server::Read(const std::string& path,
                                           const Json& body) {
  constexpr int kTries = 3;
  for (int tries = 0; tries < kTries; ++tries) {
    RETURN_IF_ERROR(Ensure());
    absl::StatusOr<HttpReply> reply = Exchange(
        body.is_null() ? HttpRequest{"GET", session_ + path}
                       : HttpRequest{"POST", session_ + path, body.dump()},
        kRequestLimit);
    if (reply.ok()) {
      if (!IsUnknownSession(*reply)) return reply;
      session_.clear();
      continue;
    }
    const adb::Failure failure = adb::FailureOf(reply.status());
    // A stream that merely dropped is opened again. A refused one is a crash.
    if (failure == adb::Failure::kRefused || failure == adb::Failure::kTimedOut)
      PresumeDead();
    if (failure != adb::Failure::kRefused &&
        failure != adb::Failure::kLinkLost) {
      return FromAdb(reply.status());
    }
  }
  return ServerFailed(
             "keeps crashing, or another client keeps taking its session")
      .Retryable(true);
}

absl::StatusOr<std::optional<WebDriverReply>> Uia2Server::Write(
    const std::string& path, const Json& body, const Gate& gate) {
  constexpr size_t kLargestRequest = 65536;
  HttpRequest request = {
      "POST", "", body.dump(-1, ' ', false, Json::error_handler_t::replace)};
  if (request.body.size() > kLargestRequest) {
    return Error(v1::REASON_TOO_LARGE,
                 "the UiAutomator2 server takes at most 64 KiB a request");
  }
  RETURN_IF_ERROR(Ensure());
  if (absl::Status s = http_.Connect(Now() + kRequestLimit); !s.ok()) {
    if (adb::FailureOf(s) != adb::Failure::kRefused) return FromAdb(s);
    PresumeDead();
    return std::nullopt;
  }
  request.path = session_ + path;
  RETURN_IF_ERROR(gate());
  const absl::StatusOr<HttpReply> reply =
      http_.Exchange(request, Now() + kRequestLimit);
  if (!reply.ok()) {
    PresumeDead();
    return FromAdbInput(reply.status());
  }
  if (IsUnknownSession(*reply)) {
    session_.clear();
    return std::nullopt;
  }
  absl::StatusOr<WebDriverReply> parsed = ParseWebDriverReply(*reply);
  if (parsed.ok()) return *std::move(parsed);
  return Error(v1::REASON_OUTCOME_UNKNOWN, "the input was sent, but ",
               parsed.status().message());
}

void Uia2Server::Stop() {
  if (!may_be_running_) return;
  // In this order: closing the stream first leaves a crash report on the phone.
  if (!session_.empty()) Exchange({"DELETE", session_}, 2s).IgnoreError();
  PresumeDead();
  if (shell_.RunAlone(ForceStopCommand()).ok()) may_be_running_ = false;
  instrumentation_.reset();
}

}  // namespace uiwire::service
