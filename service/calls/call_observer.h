#pragma once

#include <functional>

#include "service/base/clock.h"
#include "service/drivers/settings.h"

namespace uiwire::service {

struct Call;

// Is told of each turn in a call's life. Whatever watches calls, as leases,
// keys and evidence do, does so through this. Threads: any.
class CallObserver {
 public:
  virtual ~CallObserver() = default;

  // An error from any of these three means that nothing may change. All but
  // MayChange(), which is asked at the last moment before each input, may
  // block.
  virtual absl::Status BeforeFirstInput(const Call& call, Instant deadline) = 0;
  virtual absl::Status MayChange() = 0;
  // `undo` reads what would put the setting back.
  virtual absl::Status BeforeSettingChange(
      const Call& call,
      const std::function<absl::StatusOr<Setting>()>& undo) = 0;

  // A look at the screen is about to run out of time. It must not block.
  virtual void NearDeadline(const Call& call) = 0;
  // Between a batch's steps. It may block.
  virtual void AfterStep(const Call& call, int step) = 0;
};

}  // namespace uiwire::service
