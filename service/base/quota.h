#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace uiwire::service {

// A limit that callers share fairly. A caller gets more only while it holds
// less than is left, so one alone stops at half, and there is room for a
// newcomer until many are busy. Threads: any.
class Quota {
 public:
  // Gives its amount back when the last copy goes. It may outlive the Quota.
  using Permit = std::shared_ptr<void>;

  // `what` ends the refusal, as in "open calls (--max_open_calls)".
  Quota(size_t limit, std::string what);

  // OVERLOADED if `account` has had its share.
  absl::StatusOr<Permit> Take(const std::string& account, size_t amount = 1);
  // For what cannot be refused any more. It counts against later Take() calls.
  Permit Charge(const std::string& account, size_t amount);
  // OVERLOADED if Charge() has taken `account` past the whole limit.
  absl::Status CheckOverdraft(const std::string& account) const;

 private:
  struct Usage;
  Permit Add(const std::string& account, size_t amount);

  const std::shared_ptr<Usage> usage_;
};

}  // namespace uiwire::service
