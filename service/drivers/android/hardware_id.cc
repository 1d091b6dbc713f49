#include "service/drivers/android/hardware_id.h"

#include "absl/strings/match.h"
#include "re2/re2.h"

namespace uiwire::service {

std::string ParseHardwareId(absl::string_view adb_serial,
                            absl::string_view output) {
  static const RE2& emulated = *new RE2(
      R"((?m)qemu=1|^ro\.hardware=(goldfish|ranchu|vbox|cutf|redroid))",
      RE2::Latin1);
  static const RE2& number =
      *new RE2(R"((?m)^ro\.serialno=([!-~]{4,64})\r?$)", RE2::Latin1);
  static const RE2& placeholder = *new RE2(
      "(?i)unknown|none|null|android|default.*|0+|f+|0?1234567(89?0?)?(abcdefg?"
      ")?|"
      "emulator.*|cuttlefish.*");
  const re2::StringPiece text(output.data(), output.size());
  std::string id;
  if (absl::StartsWith(adb_serial, "emulator-") ||
      RE2::PartialMatch(text, emulated) ||
      !RE2::PartialMatch(text, number, &id) || RE2::FullMatch(id, placeholder))
    return "";
  return id;
}

std::string ParseInstallId(absl::string_view output) {
  std::string id;
  RE2::PartialMatch({output.data(), output.size()},
                    RE2("android_id=([0-9a-f]{8,16})", RE2::Latin1), &id);
  return id;
}

std::string ParseBootId(absl::string_view output) {
  std::string id;
  RE2::PartialMatch({output.data(), output.size()},
                    RE2(R"((?m)^([0-9a-f-]{36})\r?$)", RE2::Latin1), &id);
  return id;
}

}  // namespace uiwire::service
