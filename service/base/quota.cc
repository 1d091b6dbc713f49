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
};

Quota::Quota(size_t limit, std::string what)
    : usage_(std::make_shared<Usage>()) {
  usage_->limit = limit;
  usage_->what = std::move(what);
}

absl::StatusOr<Quota::Permit> Quota::Take(const std::string& account,
                                          size_t amount) {
  const MutexLock lock(usage_->mutex);
  const size_t left = usage_->limit - usage_->taken;
  const auto found = usage_->by_account.find(account);
  const size_t held = found == usage_->by_account.end() ? 0 : found->second;
  if (amount > left || held >= left) {
    return Error(v1::REASON_OVERLOADED, "this caller has its share, ", held,
                 ", and all have ", usage_->taken, ", of the limit of ",
                 usage_->limit, " ", usage_->what);
  }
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
