#include "service/features/history/task_handler.h"

#include <variant>

#include "service/base/log.h"
#include "service/base/text.h"
#include "service/base/validation.h"
#include "service/calls/operation.h"

namespace uiwire::service {
namespace {

// The history takes its turns as one more device would.
JobOwner OwnerOfQuery(const CallContext& caller) {
  return {1, std::hash<std::string>()(caller.identity()->account())};
}

}  // namespace

template <typename Response>
CallContextPtr TaskHandler::ReplyWhenEnded(const std::string& id, Duration wait,
                                           size_t max_bytes,
                                           CallContextPtr caller,
                                           Done<Response> done) {
  if (const absl::StatusOr<v1::TaskInfo> brief = store_.Get(id, 0);
      brief.ok() && !MaySee(*caller->identity(), *brief)) {
    done(Error(v1::REASON_FORBIDDEN, "task ", id,
               " is another caller's, which takes the monitor grant, or is on "
               "a device not granted to ",
               Quoted(caller->identity()->name)));
    return nullptr;
  }
  const auto reply = [this, id, max_bytes, done, owner = OwnerOfQuery(*caller)](
                         const absl::StatusOr<std::monostate>& waited) {
    if (!waited.ok()) return done(waited.status());
    runtime_.queries.Post(
        [this, id, max_bytes, done] {
          absl::StatusOr<v1::TaskInfo> task = store_.Get(id, max_bytes);
          if (!task.ok()) return done(task.status());
          Response response;
          *response.mutable_task() = *std::move(task);
          done(std::move(response));
        },
        owner);
  };
  if (wait == 0s) {
    reply(std::monostate());
    return nullptr;
  }
  const auto waiting = Operation<std::monostate>::Start(
      Call{caller, &runtime_}, caller->arrived() + wait, reply,
      [] { return std::monostate(); });
  const absl::StatusOr<CallContextPtr> live =
      store_.OnEnd(id, [weak = std::weak_ptr(waiting)] {
        if (const auto still_waiting = weak.lock())
          still_waiting->Finish(std::monostate());
      });
  if (!live.ok()) waiting->Finish(live.status());
  return live.value_or(nullptr);
}

void TaskHandler::Run(const v1::GetTaskRequest& request, CallContextPtr caller,
                      Done<v1::GetTaskResponse> done) {
  const absl::StatusOr<size_t> max_bytes =
      CheckReplyLimit(request.max_reply_bytes());
  if (!max_bytes.ok()) return done(max_bytes.status());
  ReplyWhenEnded(request.task_id(), 0s, *max_bytes, std::move(caller),
                 std::move(done));
}

void TaskHandler::Run(const v1::WaitTaskRequest& request, CallContextPtr caller,
                      Done<v1::WaitTaskResponse> done) {
  const absl::StatusOr<size_t> max_bytes =
      CheckReplyLimit(request.max_reply_bytes());
  if (!max_bytes.ok()) return done(max_bytes.status());
  const absl::StatusOr<Duration> wait =
      CHECKED_DURATION("", request, wait, {4s, 0s, 30s});
  if (!wait.ok()) return done(wait.status());
  ReplyWhenEnded(request.task_id(), *wait, *max_bytes, std::move(caller),
                 std::move(done));
}

void TaskHandler::Run(const v1::CancelTaskRequest& request,
                      CallContextPtr caller,
                      Done<v1::CancelTaskResponse> done) {
  const Identity identity = *caller->identity();
  if (const absl::StatusOr<v1::TaskInfo> brief =
          store_.Get(request.task_id(), 0);
      brief.ok() && brief->caller() != identity.name) {
    const absl::Status allowed =
        identity.Require(v1::RISK_EXECUTE, "cancelling another caller's task");
    if (!allowed.ok()) return done(allowed);
  }
  if (const CallContextPtr live = ReplyWhenEnded(
          request.task_id(), 5s, 0, std::move(caller), std::move(done))) {
    LogAudit("cancel", {{"caller", identity.name}, {"task", live->id()}});
    live->Stop(Error(v1::REASON_CANCELLED, "the task was cancelled"));
  }
}

void TaskHandler::Run(const v1::ListTasksRequest& request,
                      CallContextPtr caller, Done<v1::ListTasksResponse> done) {
  runtime_.queries.Post(
      [this, request, viewer = caller->identity(), done = std::move(done)] {
        done(store_.List(request, *viewer));
      },
      OwnerOfQuery(*caller));
}

}  // namespace uiwire::service
