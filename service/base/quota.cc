#include "service/base/quota.h"

#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "service/base/error.h"

namespace uiwire {

struct Quota::Ledger {
  size_t limit = 0;
  std::string what;
  std::mutex mutex;
  size_t taken = 0;
  absl::flat_hash_map<std::string, size_t> by_account;
};

Quota::Quota(size_t limit, std::string what)
    : ledger_(std::make_shared<Ledger>()) {
  ledger_->limit = limit;
  ledger_->what = std::move(what);
}

absl::StatusOr<Quota::Permit> Quota::Take(const std::string& account,
                                          size_t amount) {
  const std::lock_guard lock(ledger_->mutex);
  const size_t left = ledger_->limit - ledger_->taken;
  const auto found = ledger_->by_account.find(account);
  const size_t held = found == ledger_->by_account.end() ? 0 : found->second;
  if (amount > left || held >= left) {
    return Error(v1::REASON_OVERLOADED, "this caller has its share, ", held,
                 ", and all have ", ledger_->taken, ", of the limit of ",
                 ledger_->limit, " ", ledger_->what);
  }
  ledger_->taken += amount;
  ledger_->by_account[account] += amount;
  return Permit(nullptr, [ledger = ledger_, account, amount](void*) {
    const std::lock_guard returning(ledger->mutex);
    ledger->taken -= amount;
    size_t& rest = ledger->by_account[account];
    rest -= amount;
    if (rest == 0) ledger->by_account.erase(account);
  });
}

}  // namespace uiwire
