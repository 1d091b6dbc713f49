#pragma once

#include <memory>

#include "service/calls/call.h"
#include "service/storage/artifact_store.h"
#include "service/tasks/task_store.h"

namespace uiwire::service {

// Answers TaskService's calls from the history of tasks.
// Ownership: borrows its arguments. Threads: any.
class TaskHandler {
 public:
  using ArtifactFeed = Feed<v1::GetArtifactResponse>;

  TaskHandler(TaskStore& store, ArtifactStore& artifacts, Runtime& runtime)
      : store_(store), artifacts_(artifacts), runtime_(runtime) {}

  void Run(const v1::GetTaskRequest& request, CallContextPtr caller,
           Done<v1::GetTaskResponse> done);
  void Run(const v1::WaitTaskRequest& request, CallContextPtr caller,
           Done<v1::WaitTaskResponse> done);
  void Run(const v1::CancelTaskRequest& request, CallContextPtr caller,
           Done<v1::CancelTaskResponse> done);
  void Run(const v1::ListTasksRequest& request, CallContextPtr caller,
           Done<v1::ListTasksResponse> done);
  void Run(const v1::WatchTasksRequest& request, const CallContextPtr& caller,
           std::shared_ptr<TaskFeed> feed) {
    store_.Watch(request, caller->identity(), std::move(feed));
  }

  void Run(const v1::GetArtifactRequest& request, const CallContextPtr& caller,
           std::shared_ptr<ArtifactFeed> feed);

 private:
  absl::Status CheckMaySee(const std::string& id, const Identity& viewer) const;
  // Replies with the task once it has ended or `wait` has passed. Returns the
  // task if it is live.
  template <typename Response>
  CallContextPtr ReplyWhenEnded(const std::string& id, Duration wait,
                                size_t max_bytes, CallContextPtr caller,
                                Done<Response> done);

  TaskStore& store_;
  ArtifactStore& artifacts_;
  Runtime& runtime_;
};

}  // namespace uiwire::service
