#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// The secrets that a request names, and those of its links.
using SecretList = absl::StatusOr<std::vector<std::string>>;
SecretList SecretsOf(const v1::WaitForRequest& request);
SecretList SecretsOf(const v1::ActRequest& request);
SecretList SecretsOf(const v1::BatchRequest& request);

}  // namespace uiwire::service
