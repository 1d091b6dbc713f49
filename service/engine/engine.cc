#include "service/engine/engine.h"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "service/base/node.h"
#include "service/base/validation.h"
#include "service/engine/methods.h"
#include "service/engine/write_or_move_on.h"
#include "service/features/actions/planned_act.h"
#include "service/features/apps/apps.h"
#include "service/features/batches/batch.h"
#include "service/features/commands/command_plans.h"
#include "service/features/files/file_plans.h"
#include "service/features/history/request_secrets.h"
#include "service/features/logs/crash_monitor.h"
#include "service/features/logs/watch_logs.h"
#include "service/features/reads/page_wish.h"
#include "service/features/reads/screenshot.h"
#include "service/features/reads/tree_reads.h"
#include "service/features/rules/rule_book.h"
#include "service/features/state/state_plan.h"
#include "service/features/tunnels/open_adb.h"
#include "service/features/tunnels/reverse.h"
#include "service/features/waits/wait.h"
#include "service/storage/tables.h"

namespace uiwire::service {
namespace {

// The outcome as the caller gets it.
template <typename Request, typename Response>
absl::StatusOr<Response> Finalize(const Call& call,
                                  absl::StatusOr<Response> outcome) {
  // Those that use the screen say so themselves, since they can be a batch's
  // steps.
  if constexpr (kTraitsOf<Request>.needs == RpcTraits::kDevice &&
                !kTraitsOf<Request>.needs_lease() &&
                !std::is_same_v<ReplyTo<Request>,
                                StreamReply<Request, Response>>) {
    if (outcome.ok()) outcome->set_serial(call.device->serial());
  }
  if constexpr (kTraitsOf<Request>.record != RpcTraits::kNoTask) {
    if (outcome.ok()) outcome->set_task_id(call.context->id());
  }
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
template <typename Request, typename Response>
void NoteLoneResult(const Call& call, const Response& response) {
  if constexpr (kTraitsOf<Request>.record == RpcTraits::kTask) {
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

// A large response without its bulk, and marked so. Empty if it has none to
// lose.
template <typename Request, typename Response>
std::string InBrief(Response response) {
  constexpr size_t kLarge = 16 << 10;
  if (response.ByteSizeLong() <= kLarge) return "";
  if constexpr (kTraitsOf<Request>.input == RpcTraits::kInputInSteps) {
    for (v1::StepResult& result : *response.mutable_results()) {
      if (result.data_case() == v1::StepResult::DATA_NOT_SET) continue;
      result.clear_data();
      result.set_truncated(true);
    }
  } else if constexpr (kTraitsOf<Request>.extra == RpcTraits::kCommand) {
    v1::CommandResult& result = *response.mutable_result();
    for (std::string* output :
         {result.mutable_output(), result.mutable_error_output()}) {
      const size_t size = output->size();
      *output = CutToBytes(*output, 1024);
      result.set_omitted_bytes(result.omitted_bytes() + size - output->size());
    }
  } else {
    return "";
  }
  return response.SerializeAsString();
}

// The change that keeps an outcome under its key. A failure before any input
// frees the key.
template <typename Request, typename Response>
Journal::Change SettleKey(const KeyTable& keys, const KeyTable::RunPtr& run,
                          const Call& call, absl::StatusOr<Response> outcome) {
  if (!outcome.ok() && !call.context->input_sent())
    return keys.Settle(run, std::nullopt);
  if (!outcome.ok())
    return keys.Settle(run,
                       ScrubError(outcome.status(), *call.device->typed()));
  call.device->typed()->Scrub(*outcome);
  std::string whole = outcome->SerializeAsString();
  return keys.Settle(run, std::move(whole),
                     InBrief<Request>(*std::move(outcome)));
}

template <typename Request, typename Response>
Response TaskIdOnly(const std::string& task_id, bool replayed) {
  Response response;
  if constexpr (kTraitsOf<Request>.record == RpcTraits::kBackgroundTask) {
    response.set_task_id(task_id);
    response.set_replayed(replayed);
  }
  return response;
}

// For a task that outlives its call: the call ends when its caller goes.
template <typename Response>
Done<Response> UntilStopped(CallContext& caller, Done<Response> done) {
  const auto ended = std::make_shared<std::atomic<bool>>(false);
  const auto once = [ended,
                     done = std::move(done)](absl::StatusOr<Response> outcome) {
    if (!ended->exchange(true)) done(std::move(outcome));
  };
  return [once, on_stop = caller.OnStop(once)](auto outcome) {
    once(std::move(outcome));
  };
}

}  // namespace

Engine::Engine(Registry& registry, Journal& journal, EngineOptions options)
    : registry_(registry),
      journal_(journal),
      options_(std::move(options)),
      devices_(registry, options_.read_setup,
               [this](v1::DeviceInfo& device) { lab_.Describe(device); }),
      lab_(registry, journal,
           {runtime_, std::bind_front(&Engine::ContextOf, this),
            options_.between_leases},
           [this] {
             onlookers_.EndThoseShutOut(lab_.leases);
             devices_.PublishChanges();
           }) {}

absl::Status Engine::Load() {
  RETURN_IF_ERROR(store_.Load());
  RETURN_IF_ERROR(ReadPhones(journal_, [this](const PhoneRow& phone) {
    registry_.Recall(phone.qualified_name, phone.serial, phone.hardware_id);
  }));
  RETURN_IF_ERROR(results_.Load());
  lab_.leases.on_end = std::bind_front(&ResultStore::NoteEnded, &results_);
  RETURN_IF_ERROR(lab_.Load());
  RETURN_IF_ERROR(artifacts_.Load([this](const std::string& id) {
    return store_.Get(id, 0).value_or(v1::TaskInfo()).caller();
  }));
  PruneRegularly();
  return absl::OkStatus();
}

void Engine::PruneRegularly() {
  store_.Prune();
  results_.Prune();
  keys_.ForgetOldKeys();
  artifacts_.Prune([this](const std::string& id) { return store_.Has(id); });

  runtime_.timer.At(
      runtime_.clock.Now() +
          std::clamp<Duration>(options_.retention.age / 4, 100ms, 1min),
      [this] { PruneRegularly(); });
}

template <typename Request>
absl::StatusOr<Engine::CheckedRequest> Engine::Check(
    const Request& request) const {
  constexpr RpcTraits kTraits = kTraitsOf<Request>;
  CheckedRequest checked = {
      .lease_id = request.lease_id(),
      .max_reply_bytes = *CheckReplyLimit(0),
      .sends_input = MaySendInput(request),
      .stops_at_once =
          kTraits.extra == RpcTraits::kCommand || kTraits.needs_lease()};
  if (kTraits.needs_lease() && checked.lease_id.empty()) {
    return InvalidField("lease_id",
                        "is required, since this ends with the lease")
        .Remedy("Lease the phone first.");
  }
  if (NeedsDevice(request)) checked.serial = request.serial();
  if constexpr (kTraits.needs != RpcTraits::kDevice) {
    checked.driver = request.driver();
    checked.pages = PageWishOf(request);
  }
  if constexpr (kTraits.extra != RpcTraits::kPlain) {
    ASSIGN_OR_RETURN(checked.max_reply_bytes,
                     CheckReplyLimit(request.max_reply_bytes()));
  }
  if constexpr (kTraits.takes_key()) {
    RETURN_IF_ERROR(
        CheckKey(request.idempotency_key(),
                 checked.sends_input && options_.require_idempotency_key));
  }
  if constexpr (kTraits.record != RpcTraits::kNoTask) {
    RETURN_IF_ERROR(CheckLabels(request.labels()));
    *checked.task.emplace(DescribeTask(request)).mutable_labels() =
        request.labels();
  }
  if constexpr (kTraits.extra == RpcTraits::kTraced) {
    checked.evidence = request.evidence();
    ASSIGN_OR_RETURN(checked.secrets, SecretsOf(request));
  }
  if constexpr (kTraits.record == RpcTraits::kBackgroundTask)
    checked.background = request.background();
  return checked;
}

void Engine::CheckAside(const CallContextPtr& caller, const std::string& serial,
                        Duration timeout, std::function<void()> check,
                        Done<std::monostate> done) {
  // It stands for the call among the open ones, until the call itself is added.
  const CallContextPtr checking = caller->Detached();
  if (absl::Status open = open_.Add(checking); !open.ok()) return done(open);
  const StopHandle on_stop = caller->OnStop(
      [checking](const absl::Status& why) { checking->Stop(why); });
  const Call call = {checking, &runtime_};
  Offload<std::monostate>(
      call, runtime_.slow_queries,
      {std::hash<std::string>()(serial), call.owner().caller},
      caller->arrived() + timeout,
      [check = std::move(check)] {
        check();
        return std::monostate();
      },
      [this, checking, on_stop, done = std::move(done)](auto checked) {
        done(std::move(checked));
        open_.Remove(checking);
      });
}

template <typename Request, typename Row>
void Engine::Dispatch(const Request& request, Row row, CallContextPtr caller,
                      ReplyTo<Request> reply) {
  if constexpr (kTraitsOf<Request>.needs == RpcTraits::kNothing) {
    row(request, reply).Run(request, std::move(caller), reply);
  } else {
    if constexpr (kTraitsOf<Request>.needs != RpcTraits::kDevice) {
      if (IsCostlyToCheck(request)) {
        const auto copy = std::make_shared<const Request>(request);
        const auto plan = std::make_shared<decltype(row(request, reply))>();
        // A timeout out of range is for the plan to refuse.
        const Duration timeout = FromProto(request.timeout());
        return CheckAside(
            caller, request.serial(), timeout > 0s ? timeout : 10s,
            [=] { *plan = row(*copy, reply); },
            [=, this](const absl::StatusOr<std::monostate>& checked) {
              if (!checked.ok()) return reply(checked.status());
              Start(*copy, *plan, caller, reply);
            });
      }
    }
    Start(request, row(request, reply), std::move(caller), DoneOf(reply));
  }
}

template <typename Request, typename Response>
void Engine::Start(const Request& request,
                   const absl::StatusOr<Plan<Response>>& plan,
                   CallContextPtr caller, Done<Response> done) {
  if (!plan.ok()) return done(plan.status());
  const absl::StatusOr<CheckedRequest> checked = Check(request);
  if (!checked.ok()) return done(checked.status());

  if constexpr (kTraitsOf<Request>.takes_key()) {
    if (!request.idempotency_key().empty()) {
      // The lease is left out, so that a retry under a new one is the same
      // request.
      Request unleased = request;
      unleased.clear_lease_id();
      done = UntilStopped(*caller, std::move(done));
      KeyTable::Claim claim = {.key = request.idempotency_key(),
                               .hash = keys_.Hash(unleased),
                               .caller = caller,
                               .only_replays = caller->identity()->only_replays,
                               .on_first =
                                   [this, checked = *checked, plan = *plan,
                                    done](const KeyTable::RunPtr& run) {
                                     Launch<Request>(checked, plan,
                                                     run->context, run, done);
                                   },
                               .on_replay = ParsingReplay(done)};
      if (checked->background) {
        claim.on_known = [done](const std::string& id) {
          done(TaskIdOnly<Request, Response>(id, true));
        };
      }
      return keys_.Admit(std::move(claim));
    }
  }
  if (checked->background) caller = caller->Detached();
  Launch<Request>(*checked, *plan, std::move(caller), nullptr, std::move(done));
}

template <typename Request, typename Response>
void Engine::Launch(const CheckedRequest& checked, const Plan<Response>& plan,
                    CallContextPtr context, const KeyTable::RunPtr& run,
                    Done<Response> done) {
  Call call = {.context = context,
               .runtime = &runtime_,
               .started = context->arrived(),
               .max_reply_bytes = checked.max_reply_bytes,
               .uses_driver = checked.driver.has_value(),
               .pages = checked.pages,
               .evidence = checked.evidence};
  call.store = &store_;
  if (absl::Status refusal = Open(checked, run, call); !refusal.ok()) {
    if (run) keys_.Finish(run, refusal, /*keep_in_memory=*/false);
    return done(refusal);
  }
  if (call.observer) KeepLocationFresh(call);
  if (checked.task) {
    v1::TaskInfo brief = *checked.task;
    brief.set_serial(call.device->serial());
    brief.set_qualified_name(call.device->qualified_name());
    brief.set_caller(context->identity()->name);
    for (const std::string& secret : checked.secrets)
      store_.RememberSecret(*call.device->typed(), secret);
    call.record = store_.Begin(context, std::move(brief), call.device->typed(),
                               run != nullptr, run || checked.background);
  }
  const Done<Response> at_end =
      checked.background ? [](const absl::StatusOr<Response>&) {} : done;
  plan(call, [this, call, run, at_end](absl::StatusOr<Response> outcome) {
    if (outcome.ok() || !call.record || !call.uses_driver)
      return Finish<Request>(
          call, run, Finalize<Request>(call, std::move(outcome)), at_end);
    ExplainCrash(call, outcome.status(),
                 [this, call, run, at_end](const absl::Status& failure) {
                   Finish<Request>(call, run,
                                   Finalize<Request, Response>(call, failure),
                                   at_end);
                 });
  });
  if (!checked.background) return;
  // Behind the task's own record, so that a restart knows every id given out.
  journal_.Write({}, Journal::Safety::kSurvivesCrash,
                 [done, id = context->id()](const absl::Status&) {
                   done(TaskIdOnly<Request, Response>(id, false));
                 });
}

template <typename Request, typename Response>
void Engine::Finish(const Call& call, const KeyTable::RunPtr& run,
                    absl::StatusOr<Response> outcome,
                    const Done<Response>& done) {
  std::vector<Journal::Change> changes;
  if (call.record) {
    if (outcome.ok()) NoteLoneResult<Request>(call, *outcome);
    const bool has_evidence =
        outcome.ok() ? call.evidence == v1::EVIDENCE_EVERY_STEP
                     : call.evidence != v1::EVIDENCE_UNSPECIFIED &&
                           ReasonOf(outcome.status()) != v1::REASON_CANCELLED &&
                           !IsUnmet(outcome.status());
    // Before anyone can see that the task has ended.
    const ArtifactStore::Pending pending =
        has_evidence ? artifacts_.Expect(call.context->id()) : nullptr;
    changes.push_back(store_.End(call.record, outcome.status()));
    if (has_evidence) evidence_.CollectAtEnd(call, !outcome.ok());
  }
  if (!run && !call.record) {
    Close(call);
    return done(std::move(outcome));
  }
  if (!run) {
    LeaveDevice(call);
    // The reply waits, so that a restart knows the outcome that it gave. A
    // background task has an earlier row, which this must not overtake.
    return WriteOrMoveOn(journal_, call, std::move(changes),
                         call.record->outlives_call
                             ? Journal::Safety::kSurvivesCrash
                             : Journal::Safety::kEventually,
                         [this, context = call.context, done,
                          outcome = std::move(outcome)]() mutable {
                           open_.Remove(context);
                           done(std::move(outcome));
                         });
  }
  // The reply waits for the write, so whatever a caller saw can be replayed.
  const bool keeps = outcome.ok() || call.context->input_sent();
  changes.push_back(SettleKey<Request>(keys_, run, call, outcome));
  journal_.Write(std::move(changes), Journal::Safety::kSurvivesCrash,
                 [this, call, run, keeps, done,
                  outcome = std::move(outcome)](const absl::Status& written) {
                   Close(call);
                   keys_.Finish(run, Serialized(outcome),
                                keeps && !written.ok());
                   done(outcome);
                 });
}

absl::StatusOr<DevicePtr> Engine::FindDevice(const CheckedRequest& checked,
                                             const Identity& identity) const {
  if (checked.lease_id.empty())
    return registry_.Resolve(*checked.serial, identity);
  const absl::StatusOr<v1::Lease> lease = lab_.leases.Get(checked.lease_id);
  if (!lease.ok() && !identity.via_node.empty() &&
      NodeOfId(checked.lease_id) != NodeName()) {
    return Error(v1::REASON_DEVICE_OFFLINE,
                 "the leased phone has just moved to node ", NodeName(),
                 ", which has yet to hear of its lease")
        .Remedy("Call again.");
  }
  RETURN_IF_ERROR(lease.status());
  const auto phone =
      registry_.FindPhone(lease->hardware_id(), lease->qualified_name());
  ASSIGN_OR_RETURN(
      DevicePtr device,
      registry_.Resolve(phone ? phone->qualified_name : lease->qualified_name(),
                        identity));
  if (!phone && !device->record->hardware_id.is_being_asked())
    RETURN_IF_ERROR(lab_.leases.CheckInput(*device, checked.lease_id, 0));
  for (const std::string& name :
       {std::string(), device->serial, device->qualified_name, lease->serial(),
        lease->qualified_name()}) {
    if (checked.serial == name) return device;
  }
  return InvalidField("lease_id", "is a lease of ", device->serial, ", not of ",
                      Quoted(*checked.serial));
}

absl::Status Engine::Open(const CheckedRequest& checked,
                          const KeyTable::RunPtr& run, Call& call) {
  DevicePtr device;
  if (checked.serial) {
    ASSIGN_OR_RETURN(device, FindDevice(checked, *call.context->identity()));
  }
  if (device == nullptr) return open_.Add(call.context);
  call.lease_id = checked.lease_id;
  call.observer =
      std::make_shared<Supervisor>(Supervisor::Services{lab_, keys_, evidence_},
                                   device, checked.lease_id, run);
  // Before the check, so that a lease that comes after it finds this call.
  if (checked.sends_input)
    lab_.work.Add(call.context, {DeviceKey(*device), checked.lease_id,
                                 checked.stops_at_once});
  absl::Cleanup refused = [&] { lab_.work.Remove(call.context); };
  const absl::Status may_act = call.observer->MayChange();

  if (checked.sends_input) RETURN_IF_ERROR(may_act);
  if (checked.lease_id.empty() && !checked.sends_input) {
    onlookers_.Add(call.context, device);
    RETURN_IF_ERROR(lab_.leases.CheckRead(*device, *call.context->identity()));
  }
  RETURN_IF_ERROR(open_.Add(call.context));
  if (checked.driver) {
    absl::Status opened =
        device->worker.OpenCall(*checked.driver, /*may_switch=*/may_act.ok());
    if (!opened.ok()) {
      open_.Remove(call.context);
      return opened;
    }
  }
  // Its time counts from before it came here, and a capture from then would not
  // do.
  if (call.context->identity()->delay > 0s) device->worker.Invalidate();
  call.device = ContextOf(device);
  std::move(refused).Cancel();
  return absl::OkStatus();
}

std::shared_ptr<DeviceContext> Engine::ContextOf(const DevicePtr& device) {
  return {device, &device->data.Get<DeviceContext>(
                      std::ref(*device), options_.limits,
                      store_.TypedOn(device->record->hardware_id.Get()))};
}

void Engine::LeaveDevice(const Call& call) {
  if (call.device != nullptr && call.uses_driver)
    call.device->worker().CloseCall();
  lab_.work.Remove(call.context);
}

void Engine::Close(const Call& call) {
  LeaveDevice(call);
  open_.Remove(call.context);
}

bool Engine::Shutdown(Duration grace) {
  open_.Close();
  devices_.CloseWatches();
  leases_.Close();
  lab_.queue.Close();

  const Instant grace_ends = runtime_.clock.Now() + grace;
  open_.Drain(grace);
  recorder_.Close(std::max<Duration>(grace_ends - runtime_.clock.Now(), 5s));
  const bool chores_ended = lab_.Close(std::min<Duration>(grace, 5s));
  evidence_.Close();

  store_.CloseWatches(ShuttingDown());
  // Long enough for a dump to end: an orphaned one would kill the next.
  registry_.Close(5s);
  keys_.Drain();
  artifacts_.Close();
  journal_.Flush();
  return chores_ended && runtime_.timeouts.Drain(1s) &&
         runtime_.slow_queries.Drain(1s) && runtime_.queries.Drain(1s) &&
         results_.Drain(1s);
}

#define UIWIRE_DEFINE_RUN(Name, Shape, needs, input, record, route, extra,  \
                          ...)                                              \
  void Engine::Run(const v1::Name##Request& request, CallContextPtr caller, \
                   ReplyTo<v1::Name##Request> reply) {                      \
    const auto row =                                                        \
        [=, this]([[maybe_unused]] const v1::Name##Request& request,        \
                  [[maybe_unused]] const ReplyTo<v1::Name##Request>& reply) \
        -> decltype(auto) { return (__VA_ARGS__); };                        \
    Dispatch(request, row, std::move(caller), std::move(reply));            \
  }
UIWIRE_RPCS(UIWIRE_DEFINE_RUN)

}  // namespace uiwire::service
