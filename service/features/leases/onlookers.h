#pragma once

#include <memory>
#include <vector>

#include "service/base/call_context.h"
#include "service/devices/leases.h"

namespace uiwire::service {

// The open reads of callers who may not watch another's phone. Threads: any.
class Onlookers {
 public:
  void Add(const CallContextPtr& call, const DevicePtr& device) {
    if (call->identity()->monitor) return;
    const MutexLock lock(mutex_);
    if (reads_.size() == reads_.capacity())
      std::erase_if(reads_,
                    [](const Read& read) { return read.call.expired(); });
    reads_.push_back({call, device});
  }

  // Call it when the leases have changed.
  void EndThoseShutOut(const LeaseTable& leases) {
    MutexLock lock(mutex_);
    const std::vector<Read> reads = reads_;
    lock.unlock();
    for (const Read& read : reads) {
      const CallContextPtr call = read.call.lock();
      const DevicePtr device = call ? read.device.lock() : nullptr;
      const absl::Status allowed =
          device ? leases.CheckRead(*device, *call->identity())
                 : absl::OkStatus();
      if (!allowed.ok()) call->Stop(allowed);
    }
  }

 private:
  struct Read {
    std::weak_ptr<CallContext> call;
    std::weak_ptr<Device> device;
  };

  Mutex mutex_;
  std::vector<Read> reads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace uiwire::service
