// What a request asks for, as a task shows it. Typed text is never part of it.
#pragma once

#include "uiwire/v1/task.pb.h"

namespace uiwire {

// Each request must be valid.
v1::TaskInfo DescribeTask(const v1::WaitForRequest& request);
v1::TaskInfo DescribeTask(const v1::ActRequest& request);
v1::TaskInfo DescribeTask(const v1::BatchRequest& request);

// Its kind and target, and never the text that it types. It must be valid.
std::string DescribeAction(const v1::UiAction& action);

}  // namespace uiwire
