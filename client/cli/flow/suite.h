#pragma once

#include <string>
#include <vector>

#include "client/cli/flow/context.h"
#include "client/cli/flow/workspace.h"
#include "client/cli/held_leases.h"

namespace uiwire::cli::flow {

struct SuiteOptions {
  RunOptions run;
  std::string name = "Test Suite";
  Strings variables;
  std::vector<std::string> apks;  // One app's, to install first.
  bool on_every_phone = false;
};

// Deals the flows out as the phones come free, and renews their leases. A
// signal ends the run early, and is put in `caught_signal`.
SuiteResult RunSuite(Session session, HeldLeases& leases,
                     const Workspace& workspace, const SuiteOptions& options,
                     Secrets& secrets, int& caught_signal);

}  // namespace uiwire::cli::flow
