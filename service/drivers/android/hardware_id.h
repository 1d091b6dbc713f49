#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::service {

inline constexpr char kHardwareIdCommand[] =
    "for p in ro.serialno ro.hardware ro.kernel.qemu ro.boot.qemu; do "
    "echo \"$p=$(getprop $p)\"; done; cat /proc/sys/kernel/random/boot_id; "
    "echo android_id=$(settings get secure android_id)";

// From that command's output. Empty for an emulator, and for a serial number
// that many phones share.
std::string ParseHardwareId(absl::string_view adb_serial,
                            absl::string_view output);
// From the same. Empty if it does not say.
std::string ParseBootId(absl::string_view output);
std::string ParseInstallId(absl::string_view output);

}  // namespace uiwire::service
