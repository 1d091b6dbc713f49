#pragma once

#include <chrono>
#include <vector>

#include "client/cli/session.h"

namespace uiwire::cli {

// Leases that a command keeps for as long as it runs.
class HeldLeases {
 public:
  // Acquires them, and releases them at the end. Throws Failure.
  HeldLeases(Session& session, const v1::AcquireLeaseRequest& request);
  // Borrows leases that the caller holds, and leaves them in force.
  HeldLeases(Session& session, const std::vector<std::string>& lease_ids);
  HeldLeases(const HeldLeases&) = delete;
  HeldLeases& operator=(const HeldLeases&) = delete;
  ~HeldLeases();

  const std::vector<v1::Lease>& all() const { return leases_; }

  std::chrono::milliseconds renewal_interval() const { return interval_; }
  // Returns false if one is gone. A service that is restarting still has them.
  bool Renew();

 private:
  Session session_;
  std::vector<v1::Lease> leases_;
  std::chrono::milliseconds interval_ = std::chrono::seconds(10);
  bool releases_ = false;
};

}  // namespace uiwire::cli
