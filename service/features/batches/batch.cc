#include "service/features/batches/batch.h"

#include <variant>

#include "absl/strings/str_join.h"
#include "service/base/validation.h"
#include "service/calls/operation.h"
#include "service/features/actions/planned_act.h"
#include "service/features/logs/crash_monitor.h"
#include "service/features/reads/page_wish.h"
#include "service/features/reads/screenshot.h"
#include "service/features/reads/tree_reads.h"
#include "service/features/waits/wait.h"

namespace uiwire::service {
namespace {

constexpr Duration kLongestBatch = 10min;

struct Step {
  // Blocks, and fills in the summary and the data.
  std::function<absl::Status(const Call&, v1::StepResult&)> run;
  std::optional<PlannedAct> act;
  bool optional = false;
  bool is_sleep = false;
  bool is_fill = false;
  PageWish pages = PageWish::kNo;
};

std::string Summarize(const v1::DumpResponse& dump) {
  return dump.malformed() ? "the dump was cut off"
                          : "dumped " + Plural(dump.node_count(), "node");
}
std::string Summarize(const v1::FindResponse& found) {
  return found.malformed()
             ? "the dump was cut off"
             : "found " + Plural(found.match_count(), "match", "es");
}
std::string Summarize(const v1::MapResponse& map) {
  return "mapped " + Plural(map.entries_size(), "control");
}
std::string Summarize(const v1::ScreenshotResponse& shot) {
  return absl::StrCat("took a ", shot.width(), "x", shot.height(),
                      " screenshot");
}
std::string Summarize(const v1::WaitResult& wait) { return wait.summary(); }

// The batch has already chosen these.
template <typename Request>
absl::Status RefuseBatchFields(const Request& request,
                               const std::string& path) {
  const char* field = nullptr;
  if constexpr (requires { request.idempotency_key(); }) {
    if (!request.idempotency_key().empty()) field = "idempotency_key";
  }
  if constexpr (requires { request.labels(); }) {
    if (!request.labels().empty()) field = "labels";
  }
  if constexpr (requires { request.evidence(); }) {
    if (request.evidence() != v1::EVIDENCE_UNSPECIFIED) field = "evidence";
  }
  if (request.max_reply_bytes() != 0) field = "max_reply_bytes";
  if (!request.lease_id().empty()) field = "lease_id";
  if (request.driver() != v1::DRIVER_UNSPECIFIED) field = "driver";
  if (!request.serial().empty()) field = "serial";
  if (field == nullptr) return absl::OkStatus();
  return InvalidField(path + field, "belongs on the batch, not on a step");
}

// A step that runs the same plan as the lone call does.
template <typename Request, typename Response>
absl::StatusOr<Step> ReadingStep(const Request& request,
                                 const std::string& path,
                                 absl::StatusOr<Plan<Response>> (*make_plan)(
                                     const Request&, const std::string&),
                                 Response* (v1::StepResult::*data)()) {
  RETURN_IF_ERROR(RefuseBatchFields(request, path));
  ASSIGN_OR_RETURN(Plan<Response> plan, make_plan(request, path));
  return Step{[plan = std::move(plan), data](
                  const Call& call, v1::StepResult& result) -> absl::Status {
    ASSIGN_OR_RETURN(Response response,
                     Await<Response>(std::bind_front(plan, call)));
    result.set_summary(Summarize(response));
    *(result.*data)() = std::move(response);
    return absl::OkStatus();
  }};
}

absl::StatusOr<Step> ActStep(const v1::ActRequest& request,
                             const std::string& path) {
  RETURN_IF_ERROR(RefuseBatchFields(request, path));
  ASSIGN_OR_RETURN(const PlannedAct act, PlannedAct::Compile(request, path));
  return Step{[act](const Call& call, v1::StepResult& result) -> absl::Status {
                ASSIGN_OR_RETURN(*result.mutable_act(), act.Run(call));
                result.set_summary(result.act().summary());
                return absl::OkStatus();
              },
              act};
}

absl::StatusOr<Step> SleepStep(const v1::Step& step, const std::string& path) {
  ASSIGN_OR_RETURN(
      const Duration pause,
      CHECKED_DURATION(path, step, sleep, {0s, 0s, kLongestBatch}));
  return Step{[pause](const Call& call, v1::StepResult& result) {
    result.set_summary("slept " + FormatSeconds(pause));
    absl::StatusOr<std::monostate> at_end = std::monostate();
    if (call.started + pause > call.limit)
      at_end = Error(v1::REASON_TIMEOUT, "the sleep was cut short");
    return AwaitOperation(call, call.DeadlineAfter(pause), at_end, [](auto) {})
        .status();
  }};
}

absl::StatusOr<Step> PlanStep(const v1::Step& step, const std::string& field) {
  using Result = v1::StepResult;
  switch (step.kind_case()) {
    case v1::Step::kDump:
      return ReadingStep(step.dump(), field + ".dump.", PlanDump,
                         &Result::mutable_dump);
    case v1::Step::kFind:
      return ReadingStep(step.find(), field + ".find.", PlanFind,
                         &Result::mutable_find);
    case v1::Step::kMap:
      return ReadingStep(step.map(), field + ".map.", PlanMap,
                         &Result::mutable_map);
    case v1::Step::kWaitFor:
      return ReadingStep(step.wait_for(), field + ".wait_for.", PlanWait,
                         &Result::mutable_wait_for);
    case v1::Step::kScreenshot:
      return ReadingStep(step.screenshot(), field + ".screenshot.",
                         PlanScreenshot, &Result::mutable_screenshot);
    case v1::Step::kAct:
      return ActStep(step.act(), field + ".act.");
    case v1::Step::kSleep:
      return SleepStep(step, field + ".");
    case v1::Step::KIND_NOT_SET:
      break;
  }
  return InvalidField(
      field, "give one of dump, find, wait_for, map, screenshot, act or sleep");
}

Error AtStep(const absl::Status& failure, int number) {
  Error error(failure);
  error.detail().set_step(number);
  return error.Prefix(absl::StrCat("step ", number, ": "));
}

// Leaves only the checks that could not be made.
void DropData(v1::StepResult& result) {
  const auto unverified = result.has_act() ? result.act().unverified()
                                           : result.wait_for().unverified();
  const bool is_act = result.has_act();
  result.clear_data();
  if (unverified.empty()) return;
  *(is_act ? result.mutable_act()->mutable_unverified()
           : result.mutable_wait_for()->mutable_unverified()) = unverified;
}

class BatchRun {
 public:
  BatchRun(Call call, Duration timeout)
      : call_(std::move(call)), timeout_(timeout) {
    call_.limit = call_.DeadlineAfter(timeout);
    call_.fresh_from = call_.started;
    response_.set_serial(call_.device->serial());
    response_.set_task_id(call_.context->id());
  }

  absl::StatusOr<v1::BatchResponse> Run(const std::vector<Step>& steps) {
    for (size_t i = 0; i < steps.size(); ++i) {
      if (!steps[i].act) continue;
      const absl::Status supported =
          steps[i].act->CheckSupported(NextCall(), {.whole = timeout_});
      if (!supported.ok()) return AtStep(supported, i + 1);
    }
    // Summaries always fit: the data gives way first.
    constexpr size_t kRoomForSummary = 400;
    size_t room =
        call_.max_reply_bytes -
        std::min(call_.max_reply_bytes, (steps.size() + 1) * kRoomForSummary);
    for (const Step& step : steps) {
      v1::StepResult result;
      result.set_number(response_.results_size() + 1);
      call_.NoteRunning(result.number());
      call_.max_reply_bytes = std::max(room, 10 * kRoomForSummary);
      const Step* next = &step == &steps.back() ? nullptr : &step + 1;
      call_.next_step_fills = next != nullptr && next->is_fill;
      absl::Status failure = RunStep(step, result);
      // What was slept for has to be looked for.
      if (step.is_sleep) call_.fresh_from = call_.Now();
      if (IsUnmet(failure)) failure = Answer(failure, result);
      if (!failure.ok()) {
        Error error = AtStep(failure, result.number());
        for (const v1::StepResult& done : response_.results()) {
          error.detail().add_completed(done.summary());
        }
        return error;
      }
      result.set_summary(CutToBytes(result.summary(), kRoomForSummary - 20));
      call_.NoteResult(result);
      // The last step's is collected after the reply.
      if (next != nullptr) call_.observer->AfterStep(call_, result.number());
      if (const size_t size = result.ByteSizeLong(); size <= room) {
        room -= size;
      } else if (result.data_case() != v1::StepResult::DATA_NOT_SET) {
        DropData(result);
        result.set_truncated(true);
      }
      *response_.add_results() = std::move(result);
    }
    return std::move(response_);
  }

 private:
  // Takes a question's timeout as its answer, unless the app has crashed.
  absl::Status Answer(const absl::Status& timeout, v1::StepResult& result) {
    Error explained(Await<std::monostate>([&](auto done) {
                      ExplainCrash(call_, timeout, done);
                    }).status());
    if (!IsUnmet(explained)) return explained;
    const absl::string_view words = timeout.message();
    result.set_summary(OneLine(words.substr(0, words.find('\n'))) +
                       ", which did not come");
    result.mutable_wait_for()->set_summary(result.summary());
    if (const auto& details = explained.detail().details();
        details.contains("unverified"))
      result.mutable_wait_for()->add_unverified(details.at("unverified"));
    return absl::OkStatus();
  }

  // Each step's own timeout counts from its start.
  const Call& NextCall() {
    call_.started = call_.Now();
    return call_;
  }

  absl::Status RunStep(const Step& step, v1::StepResult& result) {
    RETURN_IF_ERROR(call_.context->stopped());
    call_.pages = step.pages;
    absl::Status outcome =
        call_.Now() < call_.limit
            ? step.run(NextCall(), result)
            : Error(v1::REASON_TIMEOUT, "the step did not start");
    if (outcome.ok()) return outcome;
    if (call_.Now() >= call_.limit &&
        ReasonOf(outcome) != v1::REASON_OUTCOME_UNKNOWN) {
      return Error(v1::REASON_TIMEOUT, "the batch's timeout of ",
                   FormatSeconds(timeout_), " passed: ", outcome.message());
    }
    if (!step.optional || CauseOf(outcome) != Cause::kTargetAbsent)
      return outcome;
    result.clear_data();
    result.set_skipped(true);
    const bool is_sure =
        !Error(outcome).detail().details().contains("unverified");
    result.set_summary(absl::StrCat("skipped: its target never showed",
                                    is_sure ? "" : " (not verified: windows)"));
    if (!is_sure && step.act) result.mutable_act()->add_unverified("windows");
    if (!is_sure && !step.act)
      result.mutable_wait_for()->add_unverified("windows");
    return absl::OkStatus();
  }

  Call call_;
  const Duration timeout_;
  v1::BatchResponse response_;
};

}  // namespace

v1::TaskInfo DescribeTask(const v1::BatchRequest& request) {
  std::vector<std::string> steps;
  for (const v1::Step& step : request.steps()) {
    steps.emplace_back(step.has_act() ? KindOf(step.act().action()).name()
                                      : KindOf(step).name());
  }
  v1::TaskInfo task = NewTask(v1::TASK_KIND_BATCH, absl::StrJoin(steps, ", "));
  task.set_step_count(request.steps_size());
  return task;
}

absl::StatusOr<Plan<v1::BatchResponse>> PlanBatch(
    const v1::BatchRequest& request, const std::string& path) {
  constexpr int kMostSteps = 100;
  if (request.steps_size() < 1 || request.steps_size() > kMostSteps) {
    return InvalidField(path + "steps", "needs 1 to ", kMostSteps,
                        " steps, and has ", request.steps_size());
  }
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION(path, request, timeout,
                                    {120s, kOverZero, kLongestBatch}));
  const auto steps = std::make_shared<std::vector<Step>>();
  for (const v1::Step& proto : request.steps()) {
    absl::StatusOr<Step> step =
        PlanStep(proto, absl::StrCat(path, "steps[", steps->size(), "]"));
    if (!step.ok()) return AtStep(step.status(), steps->size() + 1);
    step->optional = proto.optional();
    step->is_sleep = proto.has_sleep();
    step->is_fill = proto.act().action().has_fill();
    step->pages = PageWishOf(proto);
    steps->push_back(*std::move(step));
  }
  const Queue queue = std::ranges::any_of(request.steps(), &v1::Step::has_act)
                          ? Queue::kActions
                          : Queue::kReadingBatches;
  return [steps, timeout, queue](const Call& call,
                                 Done<v1::BatchResponse> done) {
    RunInQueue<v1::BatchResponse>(
        call, queue, call.DeadlineAfter(timeout),
        [steps, timeout, call] { return BatchRun(call, timeout).Run(*steps); },
        std::move(done));
  };
}

}  // namespace uiwire::service
