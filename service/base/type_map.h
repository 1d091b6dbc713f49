#pragma once

#include <map>
#include <memory>
#include <typeindex>

#include "service/base/mutex.h"

namespace uiwire::service {

// Holds one object of each type, made on first use. Threads: any.
class TypeMap {
 public:
  template <typename T, typename... Arguments>
  T& Get(const Arguments&... arguments) {
    MutexLock lock(mutex_);
    Slot& slot = slots_[typeid(T)];
    lock.unlock();  // One object's constructor may ask for another.
    std::call_once(slot.once,
                   [&] { slot.object = std::make_shared<T>(arguments...); });
    return *static_cast<T*>(slot.object.get());
  }

 private:
  struct Slot {
    std::once_flag once;
    std::shared_ptr<void> object;
  };

  Mutex mutex_;
  std::map<std::type_index, Slot> slots_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace uiwire::service
