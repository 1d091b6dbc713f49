#pragma once

#include <memory>

#include "service/calls/call.h"
#include "service/tasks/task_store.h"

namespace uiwire::service {

// Answers TaskService's calls from the history of tasks.
// Ownership: borrows its arguments. Threads: any.
class TaskHandler {
 public:
  TaskHandler(TaskStore& store, Runtime& runtime)
      : store_(store), runtime_(runtime) {}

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

 private:
  // Replies with the task once it has ended or `wait` has passed. Returns the
  // task if it is live.
  template <typename Response>
  CallContextPtr ReplyWhenEnded(const std::string& id, Duration wait,
                                size_t max_bytes, CallContextPtr caller,
                                Done<Response> done);

  TaskStore& store_;
  Runtime& runtime_;
};

}  // namespace uiwire::service
