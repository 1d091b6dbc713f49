#include "service/features/apps/install.h"
#include "absl/strings/match.h"
#include "re2/re2.h"
#include "service/base/digest.h"
#include "service/base/text.h"
#include "service/calls/upload.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/stream_apk.h"
#include "service/drivers/android/apps/install_errors.h"
#include "service/drivers/android/apps/manifest.h"
#include "service/drivers/android/apps/packages.h"
#include "service/storage/temp_file.h"

namespace uiwire::service {
namespace {

class Installation {
 public:
  Installation(const Call& call, const ShellSession& shell,
               const v1::InstallAppRequest& options)
      : call_(call), shell_(shell), options_(options) {}

  absl::StatusOr<v1::InstallAppResponse> Run(Feed<v1::InstallAppRequest>& rest,
                                             UploadSpace& space) {
    RETURN_IF_ERROR(Receive(rest, space));
    RETURN_IF_ERROR(ReadManifests());
    ASSIGN_OR_RETURN(const int sdk, shell_.Sdk());
    RETURN_IF_ERROR(CheckSdk(sdk, 24));
    const std::string flags =
        absl::StrCat(" -r -t", options_.grant_permissions() ? " -g" : "",
                     options_.allow_downgrade() ? " -d" : "",
                     options_.allow_old_target() && sdk >= 34
                         ? " --bypass-low-target-sdk-block"
                         : "",
                     " -S ", bytes_);
    Note("sending " + base_.package + " to the phone");
    RETURN_IF_ERROR(
        apks_.size() == 1
            ? RunStep("install" + flags, apks_[0].get(), /*installs=*/true)
            : InstallSplits(flags));

    const absl::StatusOr<InstalledApp> app = ReadApp(shell_, base_.package);
    if (!app.ok() && ReasonOf(app.status()) != v1::REASON_APP_NOT_FOUND)
      return Error(app.status()).Prefix("the install succeeded, and then ");
    if (!app.ok() ||
        static_cast<uint32_t>(app->version_code) != base_.version_code) {
      return Error(v1::REASON_NOT_CONFIRMED,
                   "the phone said that it had installed version ",
                   base_.version_code, " of ", base_.package, ", and has ",
                   app.ok() ? absl::StrCat(app->version_code) : "none")
          .Detail("check", "version")
          .Remedy(
              "Check whether a device policy or a security app removes it.");
    }
    v1::InstallAppResponse response;
    response.set_package(app->package);
    response.set_version_name(app->version_name);
    response.set_version_code(app->version_code);
    response.set_summary(absl::StrCat("installed ", app->package, " ",
                                      app->version_name, " (",
                                      app->version_code, ")"));
    return response;
  }

 private:
  void Note(const std::string& observed) const {
    call_.store->NoteSeen(*call_.record, observed, nullptr);
  }

  absl::Status Receive(Feed<v1::InstallAppRequest>& rest, UploadSpace& space) {
    constexpr size_t kMostBytes = size_t{4} << 30;
    constexpr size_t kMostApks = 100;
    constexpr size_t kReservation = 1 << 20;
    Sha256 digest;
    for (v1::InstallAppRequest message = options_;;) {
      if (apks_.empty() || (message.next_file() && apks_.back()->size() > 0)) {
        ASSIGN_OR_RETURN(apks_.emplace_back(), TempFile::Create(space.folder));
      }
      bytes_ += message.content().size();
      if (bytes_ > kMostBytes || apks_.size() > kMostApks)
        return Error(v1::REASON_TOO_LARGE, "an install has at most ", kMostApks,
                     " APKs and 4 GiB");
      while (room_.size() * kReservation < bytes_) {
        ASSIGN_OR_RETURN(room_.emplace_back(),
                         space.bytes.Take(call_.context->identity()->account(),
                                          kReservation));
      }
      RETURN_IF_ERROR(apks_.back()->Append(message.content()));
      digest.Add(message.content());
      if (message.last()) break;
      ASSIGN_OR_RETURN(message, NextOfUpload(call_, rest, shell_.deadline));
      std::vector<const google::protobuf::FieldDescriptor*> fields;
      message.GetReflection()->ListFields(message, &fields);
      if (std::ssize(fields) >
          !message.content().empty() + message.next_file() + message.last())
        return InvalidField("request",
                            "after the first message, only content, next_file "
                            "and last may be set");
    }
    if (options_.sha256().empty() || options_.sha256() == digest.Finish())
      return absl::OkStatus();
    return InvalidField("sha256",
                        "is not that of the bytes sent; nothing was installed");
  }

  absl::Status ReadManifests() {
    size_t bases = 0;
    for (size_t i = 0; i < apks_.size(); ++i) {
      const absl::StatusOr<Manifest> manifest = ReadManifest(apks_[i]->path());
      if (!manifest.ok())
        return InvalidField("content",
                            apks_.size() == 1 ? "the file"
                                              : absl::StrCat("file ", i + 1),
                            " is no APK: it ", manifest.status().message())
            .Detail("file", i + 1)
            .Remedy("Give the app's .apk file.");
      if (i > 0 && manifest->package != base_.package)
        return InvalidField("content", "the APKs are of two apps, ",
                            base_.package, " and ", manifest->package)
            .Remedy("Install each app in a call of its own.");
      if (i == 0 || manifest->split.empty()) base_ = *manifest;
      bases += manifest->split.empty();
    }
    if (bases == 1) return absl::OkStatus();
    return InvalidField("content", "has ", Plural(bases, "base APK"), " of ",
                        base_.package)
        .Remedy("Give one base APK, with any of its splits.");
  }

  absl::Status InstallSplits(const std::string& flags) {
    ASSIGN_OR_RETURN(const adb::CommandResult created,
                     shell_.Execute("cmd package install-create" + flags));
    int session = 0;
    if (!RE2::PartialMatch(created.out, R"(Success[^\[]*\[(\d+)\])", &session))
      return InstallRefused(base_.package, created.out + created.err);
    absl::Status outcome;
    for (size_t i = 0; i < apks_.size() && outcome.ok(); ++i)
      outcome = RunStep(absl::StrCat("install-write -S ", apks_[i]->size(), " ",
                                     session, " ", i, ".apk -"),
                        apks_[i].get(), /*installs=*/false);
    if (outcome.ok())
      return RunStep(absl::StrCat("install-commit ", session), nullptr,
                     /*installs=*/true);
    // On a shell of its own, since this call's is closed if the call was
    // stopped.
    if (const auto shell = call_.device->worker().connection()->OpenShell();
        shell.ok())
      (*shell)
          ->Run(absl::StrCat("cmd package install-abandon ", session),
                Now() + 500ms)
          .IgnoreError();
    return outcome;
  }

  // Runs `cmd package` with `apk`, which may be null, as its input.
  absl::Status RunStep(const std::string& arguments, const TempFile* apk,
                       bool installs) {
    RETURN_IF_ERROR(shell_.gate());
    absl::StatusOr<adb::Socket> socket =
        shell_.device.Start("cmd package " + arguments, shell_.deadline);
    if (!socket.ok())
      return apk != nullptr ? FromAdb(socket.status())
                            : FromAdbInput(socket.status());
    bool is_all_sent = apk == nullptr;
    if (apk != nullptr) {
      RETURN_IF_ERROR(StreamApk(
          *socket,
          [&](size_t at) {
            auto piece = ReadPiece(apk->fd(), at);
            is_all_sent = piece.ok() && at + piece->size() == apk->size();
            return piece;
          },
          shell_.deadline));
    }
    std::string answer;
    std::string prompt;
    while (!ReadInstallAnswer(*socket, answer,
                              std::min(shell_.deadline, Now() + 2s)) &&
           Now() < shell_.deadline) {
      prompt = FindPrompt();
      Note(prompt.empty() ? "the phone is installing; if that lasts, look for "
                            "a prompt on its screen"
                          : "waiting on a prompt on the phone, from " + prompt);
    }
    if (SaysSuccess(answer)) return absl::OkStatus();
    if (RE2::PartialMatch(
            ValidUtf8(answer),
            "Failure|Error|Exception|Unknown|find service|not found"))
      return InstallRefused(base_.package, answer);
    if (!installs || !is_all_sent)
      return Error(
          v1::REASON_DEVICE_OFFLINE,
          "the APK did not reach the phone whole; nothing was installed");
    Error unknown(v1::REASON_OUTCOME_UNKNOWN, "the phone has ", base_.package,
                  " and has not said whether it installed it; ",
                  prompt.empty() ? "a prompt may be waiting on its screen"
                                 : "it is waiting on a prompt from " + prompt);
    return unknown.Remedy(
        "Answer any prompt on the phone, and check with `uiwire app " +
        base_.package + "`.");
  }

  // The package of the installer or verifier that has the focus, if one does.
  std::string FindPrompt() const {
    const auto windows =
        shell_.device.Run("dumpsys window displays; dumpsys window windows",
                          std::min(shell_.deadline, Now() + 2s));
    std::string owner;
    RE2::PartialMatch(
        windows.ok() ? ValidUtf8(windows->out) : "",
        R"(mCurrentFocus=\S+ \S+ ([\w.]*(?:vending|installer|securitycenter|safecenter|android\.gms)))",
        &owner);
    return owner;
  }

  const Call& call_;
  const ShellSession& shell_;
  const v1::InstallAppRequest& options_;
  std::vector<Quota::Permit> room_;
  std::vector<std::unique_ptr<TempFile>> apks_;
  size_t bytes_ = 0;
  Manifest base_;
};

}  // namespace

absl::StatusOr<Plan<v1::InstallAppResponse>> PlanInstall(
    const v1::InstallAppRequest& first,
    std::shared_ptr<Feed<v1::InstallAppRequest>> rest, UploadSpace& space) {
  if (!first.idempotency_key().empty() && first.sha256().empty() &&
      !first.last())
    return InvalidField("sha256", "is required with an idempotency_key");
  ASSIGN_OR_RETURN(
      const Duration timeout,
      CHECKED_DURATION("", first, timeout, {10min, kOverZero, 60min}));
  return PlanShellCall<v1::InstallAppResponse>(
      Queue::kInstalls, timeout,
      [rest, &space,
       kept = std::make_shared<const v1::InstallAppRequest>(first)](
          const Call& call, const ShellSession& shell) {
        return Installation(call, shell, *kept).Run(*rest, space);
      });
}

v1::TaskInfo DescribeTask(const v1::InstallAppRequest&) {
  return NewTask(v1::TASK_KIND_APP, "install an app");
}

}  // namespace uiwire::service
