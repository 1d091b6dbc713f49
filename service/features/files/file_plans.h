#pragma once

#include "service/base/feed.h"
#include "service/calls/call.h"
#include "service/features/files/roots.h"
#include "uiwire/v1/file.pb.h"

namespace uiwire::service {

// FileService's requests, checked.

using DownloadFeed = Feed<v1::DownloadFileResponse>;
using UploadFeed = Feed<v1::UploadFileRequest>;

absl::StatusOr<Plan<v1::ListFilesResponse>> PlanFiles(
    const v1::ListFilesRequest& request, const Roots& roots);
absl::StatusOr<Plan<v1::ReadFileResponse>> PlanFiles(
    const v1::ReadFileRequest& request, const Roots& roots);
absl::StatusOr<Plan<v1::SearchFilesResponse>> PlanFiles(
    const v1::SearchFilesRequest& request, const Roots& roots);
absl::StatusOr<Plan<v1::WriteFileResponse>> PlanFiles(
    const v1::WriteFileRequest& request, const Roots& roots);
absl::StatusOr<Plan<v1::EditFileResponse>> PlanFiles(
    const v1::EditFileRequest& request, const Roots& roots);
absl::StatusOr<Plan<v1::PatchFileResponse>> PlanFiles(
    const v1::PatchFileRequest& request, const Roots& roots);

// The pieces go to `feed`, and the plan's own result is empty.
absl::StatusOr<Plan<v1::DownloadFileResponse>> PlanDownload(
    const v1::DownloadFileRequest& request, const Roots& roots,
    std::shared_ptr<DownloadFeed> feed);

// `rest` has the messages after the first.
absl::StatusOr<Plan<v1::UploadFileResponse>> PlanUpload(
    const v1::UploadFileRequest& first, const Roots& roots,
    std::shared_ptr<UploadFeed> rest);

inline v1::TaskInfo DescribeTask(const v1::WriteFileRequest& request) {
  return NewTask(v1::TASK_KIND_FILE, "write " + request.path());
}
inline v1::TaskInfo DescribeTask(const v1::UploadFileRequest& request) {
  return NewTask(v1::TASK_KIND_FILE, "write " + request.path());
}
inline v1::TaskInfo DescribeTask(const v1::EditFileRequest& request) {
  return NewTask(v1::TASK_KIND_FILE, "edit " + request.path());
}
inline v1::TaskInfo DescribeTask(const v1::PatchFileRequest& request) {
  return NewTask(v1::TASK_KIND_FILE, "patch " + request.path());
}

}  // namespace uiwire::service
