// Which tasks a list or a watch is about.
#pragma once

#include "service/base/identity.h"
#include "uiwire/v1/task.pb.h"

namespace uiwire::service {

bool Fits(const v1::ListTasksRequest& filter, const Identity& viewer,
          const v1::TaskInfo& task);
bool Fits(const v1::WatchTasksRequest& filter, const Identity& viewer,
          const v1::TaskInfo& task);

}  // namespace uiwire::service
