#include "service/tasks/engine.h"

#include <type_traits>
#include <vector>

#include "service/tasks/act.h"
#include "service/tasks/batch.h"
#include "service/tasks/reads.h"
#include "service/tasks/screenshot.h"
#include "service/tasks/validation.h"
#include "service/tasks/wait.h"

namespace uiwire {
namespace {

constexpr size_t kDefaultReplyBytes = 4 << 20;  // What gRPC clients accept.

template <typename Request>
const std::string* DeviceOf(const Request& request) {
  if constexpr (std::is_same_v<Request, v1::FindRequest>) {
    if (request.has_saved_dump()) return nullptr;
  }
  return &request.serial();
}

absl::Status ShuttingDown() {
  return Error(v1::REASON_SHUTTING_DOWN, "the service is shutting down");
}

template <typename Response>
absl::StatusOr<Response> Conclude(const Call& call,
                                  absl::StatusOr<Response> outcome) {
  constexpr bool kIsTask = requires { outcome->task_id(); };
  // What was done is never turned into a failure by the size of its report.
  if (outcome.ok() && !call.task->input_sent()) {
    if (const size_t size = outcome->ByteSizeLong();
        size > call.max_reply_bytes) {
      outcome =
          Error(v1::REASON_TOO_LARGE, "the reply is ", size,
                " bytes, over max_reply_bytes (", call.max_reply_bytes, ")")
              .Remedy(
                  "Raise max_reply_bytes and the client's own receive limit.");
    }
  }
  if (outcome.ok()) return outcome;
  Error error(outcome.status());
  if (kIsTask) error.detail().set_task_id(call.task->id());
  if (call.lane != nullptr) error.Detail("serial", call.lane->serial());
  if (call.task->input_sent()) error.AfterInput();
  return error;
}

}  // namespace

template <typename Request, typename Response>
void Engine::Start(const Request& request,
                   absl::StatusOr<Plan<Response>> (*make_plan)(
                       const Request&, const std::string&),
                   TaskPtr task, Done<Response> done) {
  if (absl::Status s = RefuseUnknown(request); !s.ok()) return done(s);
  if (request.max_reply_bytes() < 0) {
    return done(InvalidField("max_reply_bytes", "is negative"));
  }
  const absl::StatusOr<Plan<Response>> plan = make_plan(request, "");
  if (!plan.ok()) return done(plan.status());

  Call call = {.task = task, .runtime = &runtime_, .started = task->arrived()};
  call.max_reply_bytes = request.max_reply_bytes() == 0
                             ? kDefaultReplyBytes
                             : request.max_reply_bytes();
  if (absl::Status s = Open(call, DeviceOf(request), request.driver());
      !s.ok()) {
    return done(s);
  }
  (*plan)(call, [this, call,
                 done = std::move(done)](absl::StatusOr<Response> outcome) {
    outcome = Conclude(call, std::move(outcome));
    Close(call);
    done(std::move(outcome));
  });
}

absl::Status Engine::Open(Call& call, const std::string* serial,
                          v1::Driver driver) {
  Device* device = nullptr;
  if (serial != nullptr) {
    ASSIGN_OR_RETURN(device, registry_.Resolve(*serial));
  }
  const std::lock_guard lock(mutex_);
  if (shutting_down_) return ShuttingDown();
  if (open_.size() >= limits_.open_calls) {
    return Error(v1::REASON_OVERLOADED, open_.size(),
                 " calls are open, the limit set by --max_open_calls");
  }
  if (device != nullptr) {
    RETURN_IF_ERROR(device->worker.OpenCall(driver));
    std::unique_ptr<Lane>& lane = lanes_[device];
    if (!lane)
      lane =
          std::make_unique<Lane>(*device, limits_.queued_actions, limits_.refs);
    call.lane = lane.get();
  }
  open_.insert(call.task);
  return absl::OkStatus();
}

void Engine::Close(const Call& call) {
  if (call.lane != nullptr) call.lane->worker().CloseCall();
  const std::lock_guard lock(mutex_);
  open_.erase(call.task);
  if (open_.empty()) all_closed_.notify_all();
}

bool Engine::Shutdown() {
  std::unique_lock lock(mutex_);
  shutting_down_ = true;
  const std::vector<TaskPtr> open(open_.begin(), open_.end());
  lock.unlock();
  for (const TaskPtr& task : open) task->Stop(ShuttingDown());
  lock.lock();
  all_closed_.wait(lock, [&] { return open_.empty(); });
  lock.unlock();
  // Long enough for a dump to end: an orphaned one would kill the next.
  registry_.Close(Now() + 5s);
  return runtime_.xpath.Drain(Now() + 100ms);
}

void Engine::Run(const v1::DumpRequest& request, TaskPtr task,
                 Done<v1::DumpResponse> done) {
  Start(request, PlanDump, std::move(task), std::move(done));
}

void Engine::Run(const v1::FindRequest& request, TaskPtr task,
                 Done<v1::FindResponse> done) {
  Start(request, PlanFind, std::move(task), std::move(done));
}

void Engine::Run(const v1::MapRequest& request, TaskPtr task,
                 Done<v1::MapResponse> done) {
  Start(request, PlanMap, std::move(task), std::move(done));
}

void Engine::Run(const v1::ScreenshotRequest& request, TaskPtr task,
                 Done<v1::ScreenshotResponse> done) {
  Start(request, PlanScreenshot, std::move(task), std::move(done));
}

void Engine::Run(const v1::WaitForRequest& request, TaskPtr task,
                 Done<v1::WaitResult> done) {
  Start(request, PlanWait, std::move(task), std::move(done));
}

void Engine::Run(const v1::ActRequest& request, TaskPtr task,
                 Done<v1::ActResponse> done) {
  Start(request, PlanAct, std::move(task), std::move(done));
}

void Engine::Run(const v1::BatchRequest& request, TaskPtr task,
                 Done<v1::BatchResponse> done) {
  Start(request, PlanBatch, std::move(task), std::move(done));
}

}  // namespace uiwire
