#include "service/features/history/task_handler.h"

#include <variant>

#include "service/base/log.h"
#include "service/base/text.h"
#include "service/base/validation.h"
#include "service/calls/operation.h"
#include "service/features/logs/watch_logs.h"

namespace uiwire::service {
namespace {

// The history takes its turns as one more device would.
JobOwner OwnerOfQuery(const CallContext& caller) {
  return {1, std::hash<std::string>()(caller.identity()->account())};
}

// Sends a file from `offset`, no faster than it is read.
void SendArtifact(ThreadPool& pool, const JobOwner& owner,
                  const std::shared_ptr<adb::Fd>& file, size_t offset,
                  const std::shared_ptr<TaskHandler::ArtifactFeed>& feed) {
  feed->WhenEmpty([=, &pool] {
    if (feed->closed()) return;
    pool.Post(
        [=, &pool] {
          absl::StatusOr<std::string> piece = ReadPiece(*file, offset);
          if (!piece.ok() || piece->empty())
            return feed->Close(piece.ok() ? EndOfFeed() : piece.status());
          v1::GetArtifactResponse message;
          message.set_content(*std::move(piece));
          feed->Push(message);
          SendArtifact(pool, owner, file, offset + message.content().size(),
                       feed);
        },
        owner);
  });
}

}  // namespace

absl::Status TaskHandler::CheckMaySee(const std::string& id,
                                      const Identity& viewer) const {
  ASSIGN_OR_RETURN(const v1::TaskInfo brief, store_.Get(id, 0));
  if (MaySee(viewer, brief)) return absl::OkStatus();
  return Error(v1::REASON_FORBIDDEN, "task ", id,
               " is another caller's, which takes the monitor grant, or is on "
               "a device not granted to ",
               Quoted(viewer.name));
}

void TaskHandler::Run(const v1::GetArtifactRequest& request,
                      const CallContextPtr& caller,
                      std::shared_ptr<ArtifactFeed> feed) {
  const JobOwner owner = OwnerOfQuery(*caller);
  const auto start = [=, this, viewer = caller->identity()]() -> absl::Status {
    RETURN_IF_ERROR(CheckMaySee(request.task_id(), *viewer));
    ASSIGN_OR_RETURN(auto opened,
                     artifacts_.Open(request.task_id(), request.name()));
    if (opened.first.kind() == v1::ARTIFACT_KIND_LOG)
      RETURN_IF_ERROR(RequireLogsGrant(*viewer));
    v1::GetArtifactResponse first;
    *first.mutable_artifact() = opened.first;
    feed->Push(first);
    SendArtifact(runtime_.queries, owner,
                 std::make_shared<adb::Fd>(std::move(opened.second)), 0, feed);
    return absl::OkStatus();
  };
  runtime_.queries.Post(
      [start, feed] {
        if (const absl::Status started = start(); !started.ok())
          feed->Close(started);
      },
      owner);
}

template <typename Response>
CallContextPtr TaskHandler::ReplyWhenEnded(const std::string& id, Duration wait,
                                           size_t max_bytes,
                                           CallContextPtr caller,
                                           Done<Response> done) {
  if (const absl::Status seen = CheckMaySee(id, *caller->identity());
      !seen.ok()) {
    done(seen);
    return nullptr;
  }
  const auto reply = [this, id, max_bytes, done, owner = OwnerOfQuery(*caller)](
                         const absl::StatusOr<std::monostate>& waited) {
    if (!waited.ok()) return done(waited.status());
    runtime_.queries.Post(
        [this, id, max_bytes, done] {
          // Leaves room for the list of a traced batch's artifacts.
          const size_t for_artifacts =
              std::min<size_t>(max_bytes / 16, 32 << 10);
          absl::StatusOr<v1::TaskInfo> task =
              store_.Get(id, max_bytes - for_artifacts);
          if (!task.ok()) return done(task.status());
          if (max_bytes > 0) artifacts_.Describe(*task);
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
