#pragma once

#include <memory>

#include "service/calls/call.h"
#include "service/devices/leases.h"
#include "service/storage/journal.h"

namespace uiwire::service {

// Puts back the settings that a lease's holder changed, once the lease has
// ended and its device is online. Ownership: borrows its arguments. Threads:
// any.
class SettingRestorer {
 public:
  SettingRestorer(Registry& registry, Journal& journal);

  // Call it after the leases are loaded.
  absl::Status Load();

  // Returns once `before` is on disk, unless an earlier value is still to be
  // put back.
  absl::Status Remember(const Call& call, const Setting& before);

  // Hands the work to each device's worker, which does it before any later
  // capture or input. Nothing is put back in the middle of another's lease.
  void RestoreDue(const LeaseTable& leases);

 private:
  struct State;  // Workers may outlive this object.

  Registry& registry_;
  const std::shared_ptr<State> state_;
};

}  // namespace uiwire::service
