#include "service/base/identity.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "service/base/error.h"
#include "service/base/text.h"

namespace uiwire::service {

bool Identity::MayUse(absl::string_view serial,
                      absl::string_view qualified_name) const {
  return devices.empty() ||
         std::ranges::any_of(devices, [&](const std::string& granted) {
           return granted == serial || granted == qualified_name;
         });
}

absl::Status Identity::Require(v1::Risk needed, absl::string_view what) const {
  if (risk >= needed) return absl::OkStatus();
  return Error(v1::REASON_FORBIDDEN, what, " needs the ", RiskName(needed),
               " class, and ", Quoted(name), " has ", RiskName(risk));
}

absl::Status Identity::RefuseDevice(absl::string_view device) const {
  return Error(v1::REASON_FORBIDDEN, Quoted(device),
               " is not among the devices granted to ", Quoted(name));
}

const IdentityPtr& Anyone() {
  static const IdentityPtr& anyone =
      *new IdentityPtr(std::make_shared<Identity>());
  return anyone;
}

std::string RiskName(v1::Risk risk) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Risk_Name(risk), "RISK_"));
}

}  // namespace uiwire::service
