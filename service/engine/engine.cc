#include "service/engine/engine.h"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "service/base/validation.h"
#include "service/engine/describe.h"
#include "service/features/actions/planned_act.h"
#include "service/features/batches/batch.h"
#include "service/features/commands/command_plans.h"
#include "service/features/reads/screenshot.h"
#include "service/features/reads/tree_reads.h"
#include "service/features/state/state_plan.h"
#include "service/features/waits/wait.h"

namespace uiwire::service {
namespace {

// The outcome as the caller gets it.
template <typename Response>
absl::StatusOr<Response> Finalize(const Call& call,
                                  absl::StatusOr<Response> outcome) {
  // What was done is never turned into a failure by the size of its report.
  if (outcome.ok() && !call.context->input_sent()) {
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
  if (call.record) error.detail().set_task_id(call.context->id());
  if (call.device != nullptr) error.Detail("serial", call.device->serial());
  if (call.context->input_sent()) error.AfterInput();
  return error;
}

// Batches and commands note their own results.
template <typename Response>
void NoteLoneResult(const Call& call, const Response& response) {
  if constexpr (
      requires { response.summary(); } && !requires { response.result(); }) {
    v1::StepResult result;
    result.set_number(1);
    result.set_summary(response.summary());
    if constexpr (std::is_same_v<Response, v1::ActResponse>) {
      *result.mutable_act() = response;
    } else if constexpr (std::is_same_v<Response, v1::WaitResult>) {
      *result.mutable_wait_for() = response;
    }
    call.NoteResult(std::move(result));
  }
}

// What a key keeps of an outcome. A failure before any input frees the key.
template <typename Response>
std::optional<absl::StatusOr<std::string>> ForReplay(
    const Call& call, absl::StatusOr<Response> outcome) {
  if (!outcome.ok() && !call.context->input_sent()) return std::nullopt;
  if (!outcome.ok()) return ScrubError(outcome.status(), *call.device->typed());
  call.device->typed()->Scrub(*outcome);
  return outcome->SerializeAsString();
}

template <typename Response>
Response TaskIdOnly(const std::string& task_id, bool replayed) {
  Response response;
  if constexpr (requires { response.replayed(); }) {
    response.set_task_id(task_id);
    response.set_replayed(replayed);
  }
  return response;
}

// For a task that outlives its call: the call ends when its caller goes.
template <typename Response>
Done<Response> UntilStopped(CallContext& caller, Done<Response> done) {
  const auto ended = std::make_shared<std::atomic<bool>>(false);
  Done<Response> once =
      [ended, done = std::move(done)](absl::StatusOr<Response> outcome) {
        if (!ended->exchange(true)) done(std::move(outcome));
      };
  caller.OnStop(once);
  return once;
}

auto PlanOf(const v1::DumpRequest& request, const CommandPolicy&) {
  return PlanDump(request, "");
}
auto PlanOf(const v1::FindRequest& request, const CommandPolicy&) {
  return PlanFind(request, "");
}
auto PlanOf(const v1::MapRequest& request, const CommandPolicy&) {
  return PlanMap(request, "");
}
auto PlanOf(const v1::ScreenshotRequest& request, const CommandPolicy&) {
  return PlanScreenshot(request, "");
}
auto PlanOf(const v1::WaitForRequest& request, const CommandPolicy&) {
  return PlanWait(request, "");
}
auto PlanOf(const v1::ActRequest& request, const CommandPolicy&) {
  return PlanAct(request, "");
}
auto PlanOf(const v1::BatchRequest& request, const CommandPolicy&) {
  return PlanBatch(request, "");
}
auto PlanOf(const v1::ReadStateRequest& request, const CommandPolicy&) {
  return PlanReadState(request);
}
template <typename Request>
auto PlanOf(const Request& request, const CommandPolicy& policy) {
  if constexpr (requires { request.path(); }) {
    return PlanFiles(request, policy.roots);
  } else {
    return PlanCommand(request, policy);
  }
}

}  // namespace

Engine::Engine(Registry& registry, Journal& journal, EngineOptions options)
    : registry_(registry),
      journal_(journal),
      options_(options),
      store_(journal, options.retention),
      keys_(journal),
      lease_handler_(registry, journal, keys_,
                     options.require_idempotency_key) {}

absl::Status Engine::Load() {
  RETURN_IF_ERROR(store_.Load());
  RETURN_IF_ERROR(lease_handler_.Load());
  PruneRegularly();
  return absl::OkStatus();
}

void Engine::PruneRegularly() {
  store_.Prune();
  keys_.ForgetOldKeys();
  runtime_.timer.At(
      Now() + std::clamp<Duration>(options_.retention.age / 4, 100ms, 1min),
      [this] { PruneRegularly(); });
}

template <typename Request>
absl::StatusOr<Engine::CheckedRequest> Engine::Check(
    const Request& request) const {
  CheckedRequest order = {.serial = request.serial(),

                          .lease_id = request.lease_id()};
  if constexpr (requires { request.driver(); }) order.driver = request.driver();
  order.max_reply_bytes = *CheckReplyLimit(0);
  if constexpr (requires { request.max_reply_bytes(); }) {
    ASSIGN_OR_RETURN(order.max_reply_bytes,
                     CheckReplyLimit(request.max_reply_bytes()));
  }
  if constexpr (requires { request.background(); })
    order.background = request.background();
  order.sends_input = requires { request.idempotency_key(); };
  if constexpr (requires { request.saved_dump(); }) {
    if (request.has_saved_dump()) order.serial.reset();
  }
  if constexpr (std::is_same_v<Request, v1::BatchRequest>) {
    order.sends_input =
        std::ranges::any_of(request.steps(), &v1::Step::has_act);
  }
  if constexpr (requires { request.idempotency_key(); }) {
    RETURN_IF_ERROR(
        CheckKey(request.idempotency_key(),
                 order.sends_input && options_.require_idempotency_key));
  }
  if constexpr (requires { request.labels(); }) {
    RETURN_IF_ERROR(CheckLabels(request.labels()));
    order.task = DescribeTask(request);
  }
  return order;
}

template <typename Request, typename Response>
void Engine::Start(const Request& request,
                   const absl::StatusOr<Plan<Response>>& plan,
                   CallContextPtr caller, Done<Response> done) {
  if (!plan.ok()) return done(plan.status());
  const absl::StatusOr<CheckedRequest> order = Check(request);
  if (!order.ok()) return done(order.status());

  if constexpr (requires { request.idempotency_key(); }) {
    if (!request.idempotency_key().empty()) {
      // The lease is left out, so that a retry under a new one is the same
      // request.
      Request unleased = request;
      unleased.clear_lease_id();
      done = UntilStopped(*caller, std::move(done));
      KeyTable::Claim claim = {.key = request.idempotency_key(),
                               .hash = keys_.Hash(unleased),
                               .caller = caller,
                               .on_first =
                                   [this, order = *order, plan = *plan,
                                    done](const KeyTable::RunPtr& run) {
                                     Launch(order, plan, run->context, run,
                                            done);
                                   },
                               .on_replay = ParsingReplay(done)};
      if (order->background) {
        claim.on_known = [done](const std::string& id) {
          done(TaskIdOnly<Response>(id, true));
        };
      }
      return keys_.Admit(std::move(claim));
    }
  }
  if (order->background) caller = caller->Detached();
  Launch(*order, *plan, std::move(caller), nullptr, std::move(done));
}

template <typename Response>
void Engine::Launch(const CheckedRequest& order, const Plan<Response>& plan,
                    CallContextPtr context, const KeyTable::RunPtr& run,
                    Done<Response> done) {
  Call call = {.context = context,
               .runtime = &runtime_,
               .started = context->arrived(),
               .max_reply_bytes = order.max_reply_bytes,
               .uses_driver = order.driver.has_value()};
  if (absl::Status refusal = Open(order, call); !refusal.ok()) {
    if (run) keys_.Finish(run, refusal, /*keep_in_memory=*/false);
    return done(refusal);
  }
  if (order.task) {
    v1::TaskInfo brief = *order.task;
    brief.set_serial(call.device->serial());
    brief.set_qualified_name(call.device->qualified_name());
    brief.set_caller(context->identity()->name);
    call.store = &store_;
    call.record = store_.Begin(context, std::move(brief), call.device->typed(),
                               run != nullptr, run || order.background);
  }
  if (run)
    call.commit_key = [this, run](auto committed) {
      keys_.Commit(run, std::move(committed));
    };
  const Done<Response> at_end =
      order.background ? [](const absl::StatusOr<Response>&) {} : done;
  plan(call, [this, call, run, at_end](absl::StatusOr<Response> outcome) {
    Finish(call, run, Finalize(call, std::move(outcome)), at_end);
  });
  if (!order.background) return;
  // Behind the task's own record, so that a restart knows every id given out.
  journal_.Write({}, Journal::Safety::kSurvivesCrash,
                 [done, id = context->id()](const absl::Status&) {
                   done(TaskIdOnly<Response>(id, false));
                 });
}

template <typename Response>
void Engine::Finish(const Call& call, const KeyTable::RunPtr& run,
                    absl::StatusOr<Response> outcome,
                    const Done<Response>& done) {
  std::vector<Journal::Change> changes;
  if (call.record) {
    if (outcome.ok()) NoteLoneResult(call, *outcome);
    changes.push_back(store_.End(call.record, outcome.status()));
  }
  if (!run) {
    if (!changes.empty())
      journal_.Write(std::move(changes), Journal::Safety::kSurvivesCrash);
    Close(call);
    return done(std::move(outcome));
  }
  // The reply waits for the write, so whatever a caller saw can be replayed.
  std::optional<absl::StatusOr<std::string>> kept = ForReplay(call, outcome);
  const bool keeps = kept.has_value();
  changes.push_back(keys_.Settle(run, std::move(kept)));
  journal_.Write(std::move(changes), Journal::Safety::kSurvivesCrash,
                 [this, call, run, keeps, done,
                  outcome = std::move(outcome)](const absl::Status& written) {
                   Close(call);
                   keys_.Finish(run, Serialized(outcome),
                                keeps && !written.ok());
                   done(outcome);
                 });
}

absl::StatusOr<Device*> Engine::FindDevice(const CheckedRequest& order,
                                           const Identity& identity) const {
  if (order.lease_id.empty()) return registry_.Resolve(*order.serial, identity);
  ASSIGN_OR_RETURN(const std::string leased,
                   lease_handler_.leases().DeviceOf(order.lease_id));
  ASSIGN_OR_RETURN(Device * device, registry_.Resolve(leased, identity));
  if (order.serial->empty() || order.serial == device->serial ||
      order.serial == leased)
    return device;
  return InvalidField("lease_id", "is a lease of ", device->serial, ", not of ",
                      Quoted(*order.serial));
}

absl::Status Engine::Open(const CheckedRequest& order, Call& call) {
  Device* device = nullptr;
  if (order.serial) {
    ASSIGN_OR_RETURN(device, FindDevice(order, *call.context->identity()));
  }
  bool is_stranger = false;  // Someone else holds the device.
  if (device != nullptr) {
    const LeaseTable& leases = lease_handler_.leases();
    call.lease_id = order.lease_id;
    call.check_lease = [&leases, device, id = order.lease_id,
                        grants = leases.Grants(*device)] {
      return leases.CheckInput(*device, id, grants);
    };
    const absl::Status allowed = call.check_lease();
    if (order.sends_input) RETURN_IF_ERROR(allowed);
    is_stranger = !allowed.ok();
  }
  const std::lock_guard lock(mutex_);
  if (shutting_down_) return ShuttingDown();
  if (device != nullptr) {
    if (order.driver) {
      RETURN_IF_ERROR(
          device->worker.OpenCall(*order.driver, /*may_switch=*/!is_stranger));
    }
    std::unique_ptr<DeviceContext>& lane = lanes_[device];
    if (!lane)
      lane = std::make_unique<DeviceContext>(
          *device, options_.max_queued_actions, options_.max_refs);
    call.device = lane.get();
  }
  open_.insert(call.context);
  return absl::OkStatus();
}

void Engine::Close(const Call& call) {
  if (call.device != nullptr && call.uses_driver)
    call.device->worker().CloseCall();
  const std::lock_guard lock(mutex_);
  open_.erase(call.context);
  if (open_.empty()) all_closed_.notify_all();
}

bool Engine::Shutdown(Duration grace) {
  std::unique_lock lock(mutex_);
  shutting_down_ = true;
  const std::vector<CallContextPtr> open(open_.begin(), open_.end());
  lock.unlock();
  for (const CallContextPtr& context : open)
    context->StopBetweenActions(ShuttingDown());
  lease_handler_.Close(ShuttingDown());
  lock.lock();
  all_closed_.wait_for(lock, grace, [&] { return open_.empty(); });
  lock.unlock();
  for (const CallContextPtr& context : open) context->Stop(ShuttingDown());
  lock.lock();
  all_closed_.wait(lock, [&] { return open_.empty(); });
  lock.unlock();
  store_.CloseWatches(ShuttingDown());
  // Long enough for a dump to end: an orphaned one would kill the next.
  registry_.Close(Now() + 5s);
  keys_.Drain();
  journal_.Flush();
  return runtime_.xpath.Drain(Now() + 100ms) &&
         runtime_.queries.Drain(Now() + 1s);
}

void Engine::Upload(const v1::UploadFileRequest& first, CallContextPtr caller,
                    std::shared_ptr<UploadFeed> rest,
                    Done<v1::UploadFileResponse> done) {
  Start(first, PlanUpload(first, options_.policy.roots, std::move(rest)),
        std::move(caller), std::move(done));
}

void Engine::Watch(const v1::DownloadFileRequest& request,
                   CallContextPtr caller, std::shared_ptr<DownloadFeed> feed) {
  Start(request, PlanDownload(request, options_.policy.roots, feed),
        std::move(caller),
        Done<v1::DownloadFileResponse>([feed](const auto& outcome) {
          feed->Close(outcome.ok() ? EndOfFeed() : outcome.status());
        }));
}

template <typename Request, typename Response>
void Engine::Run(const Request& request, CallContextPtr caller,
                 Done<Response> done) {
  Start(request, PlanOf(request, options_.policy), std::move(caller),
        std::move(done));
}

template void Engine::Run(const v1::WaitForRequest&, CallContextPtr,
                          Done<v1::WaitResult>);
#define ENGINE_RUNS(Name)                                             \
  template void Engine::Run(const v1::Name##Request&, CallContextPtr, \
                            Done<v1::Name##Response>)
ENGINE_RUNS(Dump);
ENGINE_RUNS(Find);
ENGINE_RUNS(Map);
ENGINE_RUNS(Screenshot);
ENGINE_RUNS(Act);
ENGINE_RUNS(Batch);
ENGINE_RUNS(ReadState);
ENGINE_RUNS(ListFiles);
ENGINE_RUNS(ReadFile);
ENGINE_RUNS(SearchFiles);
ENGINE_RUNS(WriteFile);
ENGINE_RUNS(EditFile);
ENGINE_RUNS(PatchFile);
ENGINE_RUNS(Exec);
ENGINE_RUNS(RunTemplate);
ENGINE_RUNS(RunTest);
#undef ENGINE_RUNS

}  // namespace uiwire::service
