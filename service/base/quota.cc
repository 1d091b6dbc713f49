#include "service/base/quota.h"

#include "absl/container/flat_hash_map.h"
#include "service/base/error.h"
#include "service/base/mutex.h"

namespace uiwire::service {

struct Quota::Usage {
  size_t limit = 0;
  std::string what;
  Mutex mutex;
  size_t taken ABSL_GUARDED_BY(mutex) = 0;
  absl::flat_hash_map<std::string, size_t> by_account ABSL_GUARDED_BY(mutex);

  size_t Held(const std::string& account) const REQUIRES_LOCK(mutex) {
    const auto found = by_account.find(account);
    return found == by_account.end() ? 0 : found->second;
  }
  absl::Status Refusal(const std::string& account) const REQUIRES_LOCK(mutex) {
    return Error(v1::REASON_OVERLOADED, "this caller has its share, ",
                 Held(account), ", and all have ", taken, ", of the limit of ",
                 limit, " ", what);
  }
};

Quota::Quota(size_t limit, std::string what)
    : usage_(std::make_shared<Usage>()) {
  usage_->limit = limit;
  usage_->what = std::move(what);
}

absl::StatusOr<Quota::Permit> Quota::Take(const std::string& account,
                                          size_t amount) {
  const MutexLock lock(usage_->mutex);
  const size_t left = usage_->limit - std::min(usage_->taken, usage_->limit);
  if (amount > left || usage_->Held(account) >= left)
    return usage_->Refusal(account);
  return Add(account, amount);
}

Quota::Permit Quota::Charge(const std::string& account, size_t amount) {
  const MutexLock lock(usage_->mutex);
  return Add(account, amount);
}

absl::Status Quota::CheckOverdraft(const std::string& account) const {
  const MutexLock lock(usage_->mutex);
  return usage_->Held(account) > usage_->limit ? usage_->Refusal(account)
                                               : absl::OkStatus();
}

Quota::Permit Quota::Add(const std::string& account, size_t amount)
    REQUIRES_LOCK(usage_->mutex) {
  usage_->taken += amount;
  usage_->by_account[account] += amount;
  return Permit(nullptr, [usage = usage_, account, amount](void*) {
    const MutexLock returning(usage->mutex);
    usage->taken -= amount;
    size_t& rest = usage->by_account[account];
    rest -= amount;
    if (rest == 0) usage->by_account.erase(account);
  });
}

}  // namespace uiwire::service
