// What a request asks for, as a task shows it. Typed text is never part of it.
#pragma once

#include "uiwire/v1/file.pb.h"
#include "uiwire/v1/task.pb.h"

namespace uiwire::service {

// Each request must be valid.
v1::TaskInfo DescribeTask(const v1::WaitForRequest& request);
v1::TaskInfo DescribeTask(const v1::ActRequest& request);
v1::TaskInfo DescribeTask(const v1::BatchRequest& request);
v1::TaskInfo DescribeTask(const v1::WriteFileRequest& request);
v1::TaskInfo DescribeTask(const v1::UploadFileRequest& request);
v1::TaskInfo DescribeTask(const v1::EditFileRequest& request);
v1::TaskInfo DescribeTask(const v1::PatchFileRequest& request);
v1::TaskInfo DescribeTask(const v1::ExecRequest& request);
v1::TaskInfo DescribeTask(const v1::RunTemplateRequest& request);
v1::TaskInfo DescribeTask(const v1::RunTestRequest& request);

// Its kind and target, and never the text that it types. It must be valid.
std::string DescribeAction(const v1::UiAction& action);

}  // namespace uiwire::service
