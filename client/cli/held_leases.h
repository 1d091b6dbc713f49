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

  const v1::AcquireLeaseResponse& granted() const { return granted_; }
  const auto& all() const { return granted_.leases(); }
  std::chrono::milliseconds renewal_interval() const;
  // Leaves them in force at the end.
  void Keep() { releases_ = false; }

  // Returns false if one is gone. A service that is restarting still has them.
  bool Renew();

 private:
  void TalkThrough(const Session& session);

  Session session_;
  v1::AcquireLeaseResponse granted_;
  bool releases_ = false;
};

}  // namespace uiwire::cli
