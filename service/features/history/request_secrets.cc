#include "service/features/history/request_secrets.h"

#include <algorithm>

#include "service/base/error.h"
#include "service/base/secrets.h"
#include "service/base/validation.h"

namespace uiwire::service {
namespace {

SecretList NamedSecrets(
    const google::protobuf::RepeatedPtrField<std::string>& named) {
  if (named.size() > 64 ||
      std::ranges::any_of(named, [](const std::string& secret) {
        return secret.size() > 4096;
      }))
    return InvalidField("secrets", "has over 64 texts, or one of over 4 KiB");
  return std::vector<std::string>(named.begin(), named.end());
}

}  // namespace

SecretList SecretsOf(const v1::WaitForRequest& request) {
  return NamedSecrets(request.secrets());
}

SecretList SecretsOf(const v1::ActRequest& request) {
  ASSIGN_OR_RETURN(std::vector<std::string> secrets,
                   NamedSecrets(request.secrets()));
  std::ranges::move(SecretsOfLink(request.action().open_url().url()),
                    std::back_inserter(secrets));
  return secrets;
}

SecretList SecretsOf(const v1::BatchRequest& request) {
  std::vector<std::string> all;
  for (const v1::Step& step : request.steps()) {
    ASSIGN_OR_RETURN(
        std::vector<std::string> secrets,
        step.has_act() ? SecretsOf(step.act()) : SecretsOf(step.wait_for()));
    std::ranges::move(secrets, std::back_inserter(all));
  }
  return all;
}

}  // namespace uiwire::service
