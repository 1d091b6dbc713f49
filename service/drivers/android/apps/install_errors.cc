#include "service/drivers/android/apps/install_errors.h"

#include "absl/strings/match.h"
#include "re2/re2.h"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/drivers/android/shell_input.h"

namespace uiwire::service {
namespace {

struct InstallCode {
  const char* ending;
  v1::Reason reason;
  const char* remedy;
};

constexpr char kUninstallFirst[] =
    "The installed app has another signing key or shared user. Uninstall it "
    "first, which erases its data.";
constexpr char kRemoveOther[] =
    "Another installed app declares the same permission or provider. Uninstall "
    "that one.";
constexpr char kSignIt[] =
    "Sign every APK, with one key, and do not change it afterwards.";

constexpr InstallCode kInstallCodes[] = {
    {"_UPDATE_INCOMPATIBLE", v1::REASON_INSTALL_FAILED, kUninstallFirst},
    {"_SHARED_USER_INCOMPATIBLE", v1::REASON_INSTALL_FAILED, kUninstallFirst},
    {"_VERSION_DOWNGRADE", v1::REASON_INSTALL_FAILED,
     "A newer version is installed. Allow a downgrade, which works for a "
     "debuggable app, or uninstall it first, which erases its data."},
    {"_PERMISSION_MODEL_DOWNGRADE", v1::REASON_INSTALL_FAILED,
     "Target API 23 or later, or uninstall the app first, which erases its "
     "data."},
    {"_ALREADY_EXISTS", v1::REASON_INSTALL_FAILED,
     "Uninstall the app first, which erases its data."},
    {"_DEPRECATED_SDK_VERSION", v1::REASON_INSTALL_FAILED,
     "Raise the app's targetSdkVersion, or allow an old target."},
    {"_INSUFFICIENT_STORAGE", v1::REASON_INSTALL_FAILED,
     "Free some space on the phone. `uiwire state storage` shows how much "
     "there is."},
    {"_MISSING_SPLIT", v1::REASON_INSTALL_FAILED,
     "Install the base APK and its splits in one call."},
    {"_INVALID_APK", v1::REASON_INSTALL_FAILED,
     "Give one base APK and its splits, all from one build."},
    {"_TEST_ONLY", v1::REASON_INSTALL_FAILED,
     "This phone refuses test-only APKs. Build without android:testOnly."},
    {"_DUPLICATE_PERMISSION", v1::REASON_INSTALL_FAILED, kRemoveOther},
    {"_CONFLICTING_PROVIDER", v1::REASON_INSTALL_FAILED, kRemoveOther},
    {"_NO_CERTIFICATES", v1::REASON_INSTALL_FAILED, kSignIt},
    {"_INCONSISTENT_CERTIFICATES", v1::REASON_INSTALL_FAILED, kSignIt},
    {"_MANIFEST_MALFORMED", v1::REASON_INSTALL_FAILED,
     "Correct the app's manifest as the message says."},
    {"_NOT_APK", v1::REASON_INSTALL_FAILED, "Build or download the APK again."},
    {"_OLDER_SDK", v1::REASON_UNSUPPORTED,
     "Use a phone with a newer Android, or lower the app's minSdkVersion."},
    {"_NO_MATCHING_ABIS", v1::REASON_UNSUPPORTED,
     "Use the build or the split for this phone's processor."},
    {"_MISSING_SHARED_LIBRARY", v1::REASON_UNSUPPORTED,
     "Use a phone that has the library."},
    {"_USER_RESTRICTED", v1::REASON_PERMISSION_DENIED,
     "Turn on `Install via USB` in the developer options, and accept its "
     "prompt."},
    {"_VERIFICATION_FAILURE", v1::REASON_PERMISSION_DENIED,
     "Play Protect or another verifier refused it. The phone's owner can turn "
     "off `Verify apps over USB`."},
    {"_VERIFICATION_TIMEOUT", v1::REASON_PERMISSION_DENIED,
     "Answer the verifier's prompt on the phone in time."},
    {"_ABORTED", v1::REASON_PERMISSION_DENIED,
     "Accept the prompt on the phone."},
};

}  // namespace

absl::Status InstallRefused(absl::string_view package,
                            absl::string_view answer) {
  const std::string words = OneLine(answer, 400);
  std::string code;
  if (absl::StrContains(words, "not enough space"))
    code = "INSTALL_FAILED_INSUFFICIENT_STORAGE";
  if (code.empty() &&
      !RE2::PartialMatch(ValidUtf8(answer), R"(\[(INSTALL_\w+|-\d+\b))", &code))
    return CommandFailed(absl::StrCat("install ", package),
                         {.out = words, .exit_code = 1});
  const auto* known = std::ranges::find_if(
      kInstallCodes,
      [&](const InstallCode& row) { return absl::EndsWith(code, row.ending); });
  const bool is_known = known != std::end(kInstallCodes);
  Error error(is_known ? known->reason : v1::REASON_INSTALL_FAILED,
              "the phone refused to install ", package, ": ", words);
  if (is_known) error.Remedy(known->remedy);
  return error.Detail("code", code).Detail("package", package);
}

}  // namespace uiwire::service
