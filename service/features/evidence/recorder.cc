#include "service/features/evidence/recorder.h"
#include <future>
#include "service/base/log.h"
#include "service/base/text.h"
#include "service/drivers/android/screenrecord.h"

namespace uiwire::service {

struct Recorder::Recording {
  CallContextPtr context;  // Stopping it ends the recording.
  std::string task_id;
  std::string lease_id;
  Instant ends_at;
  Duration longest_run{};
  std::shared_ptr<DeviceShell> shell;
  std::optional<Screenrecord> run;
  std::promise<absl::Status> result;
  std::shared_future<absl::Status> outcome = result.get_future();

  bool has_ended() const {
    return outcome.wait_for(0s) == std::future_status::ready;
  }

  absl::Status StartRun() {
    ASSIGN_OR_RETURN(run, Screenrecord::Start(
                              *shell, std::clamp<Duration>(ends_at - Now(), 1s,
                                                           longest_run)));
    return absl::OkStatus();
  }
};

struct Recorder::DeviceSlot {
  Mutex mutex;
  std::shared_ptr<Recording> current
      ABSL_GUARDED_BY(mutex);  // Until it is stopped or replaced.
  ThreadPool thread{{.name = "recorder"}};
};

absl::Status Recorder::Start(const Call& call, const ShellSession& session,
                             Duration length) {
  const auto recording = std::make_shared<Recording>();
  recording->context = call.context->Detached();
  recording->task_id = call.context->id();
  recording->lease_id = call.lease_id;
  auto& slot = call.device->feature_data().Get<DeviceSlot>();
  MutexLock lock(slot.mutex);
  const std::shared_ptr<Recording> earlier = slot.current;
  if (earlier && !earlier->has_ended() && earlier->context->stopped().ok() &&
      earlier->lease_id == call.lease_id)
    return Error(v1::REASON_RECORDING_CONFLICT, call.device->serial(),
                 " is already being filmed, by task ", earlier->task_id);
  slot.current = recording;
  lock.unlock();

  absl::Status started = [&]() -> absl::Status {
    // One from before this lease must not film it, and its file must be fetched
    // before the next is made.
    if (earlier)
      earlier->context->Stop(
          Error(v1::REASON_CANCELLED, "another recording began"));
    while (earlier && !earlier->has_ended()) {
      if (session.device.SleepUntil(Now() + 20ms) || Now() > session.deadline)
        return Error(v1::REASON_TIMEOUT, "the last recording has yet to end");
    }
    // The session's own shell ends with this call.
    ASSIGN_OR_RETURN(recording->shell,
                     call.device->worker().connection()->OpenShell());
    ASSIGN_OR_RETURN(recording->longest_run,
                     Screenrecord::Prepare(session.device));
    RETURN_IF_ERROR(session.gate());
    recording->ends_at = Now() + length;
    RETURN_IF_ERROR(recording->StartRun());
    return open_.Add(recording->context);
  }();
  if (!started.ok()) {
    recording->run.reset();
    recording->result.set_value(started);
    return started;
  }
  if (!call.lease_id.empty())
    leases_.StopWithLease(call.lease_id, recording->context);
  slot.thread.Post([this, recording, device = call.device,
                    pending = artifacts_.Expect(recording->task_id)]() mutable {
    const absl::Status outcome = Film(*recording);
    if (!outcome.ok())
      LogWarning("a recording failed",
                 {{"task", recording->task_id},
                  {"cause", std::string(outcome.message())}});
    pending = nullptr;
    recording->result.set_value(outcome);
    open_.Remove(recording->context);
  });
  return absl::OkStatus();
}

absl::Status Recorder::Film(Recording& recording) {
  const auto is_over = [&] {
    return !recording.context->stopped().ok() || Now() >= recording.ends_at;
  };
  absl::Status outcome;
  for (int part = 1; recording.run; ++part) {
    Screenrecord run = *std::exchange(recording.run, std::nullopt);
    outcome.Update(run.AwaitEnd(is_over));
    // Before the last is fetched, to keep the gap short.
    if (outcome.ok() && !is_over()) outcome = recording.StartRun();
    ArtifactStore::Owner owner = {recording.task_id};
    owner.artifact.set_name(
        part == 1 ? "recording.mp4" : absl::StrCat("recording-", part, ".mp4"));
    owner.artifact.set_kind(v1::ARTIFACT_KIND_VIDEO);
    outcome.Update([&]() -> absl::Status {
      ASSIGN_OR_RETURN(const std::unique_ptr<TempFile> file,
                       artifacts_.NewFile());
      RETURN_IF_ERROR(run.Pull(*file));
      return artifacts_.Add(*file, {owner});
    }());
  }
  return outcome;
}

absl::StatusOr<v1::StopRecordingResponse> Recorder::Stop(
    const Call& call, const ShellSession& session) {
  auto& slot = call.device->feature_data().Get<DeviceSlot>();
  MutexLock lock(slot.mutex);
  const std::shared_ptr<Recording> recording = slot.current;
  lock.unlock();
  if (recording == nullptr ||
      (recording->has_ended() && recording->lease_id != call.lease_id))
    return Error(v1::REASON_RECORDING_CONFLICT, call.device->serial(),
                 " is not being filmed");
  if (const Identity& identity = *call.context->identity();
      !identity.monitor &&
      identity.name != recording->context->identity()->name)
    return Error(
        v1::REASON_FORBIDDEN,
        "the recording is another caller's, which takes the monitor grant");
  RETURN_IF_ERROR(session.gate());
  recording->context->Stop(
      Error(v1::REASON_CANCELLED, "the recording was stopped"));
  while (!recording->has_ended()) {
    if (session.device.SleepUntil(Now() + 20ms) || Now() > session.deadline)
      return Error(v1::REASON_TIMEOUT, "the film is still being fetched; task ",
                   recording->task_id, " will have it");
  }
  lock.lock();
  if (slot.current == recording) slot.current = nullptr;
  lock.unlock();

  artifacts_.Share(recording->task_id, call.context->id());
  RETURN_IF_ERROR(recording->outcome.get());
  v1::TaskInfo task;
  task.set_task_id(call.context->id());
  artifacts_.Describe(task);
  v1::StopRecordingResponse response;
  *response.mutable_artifacts() = task.artifacts();
  response.set_summary("kept the recording, in " +
                       Plural(task.artifacts_size(), "file"));
  return response;
}

absl::StatusOr<Plan<v1::StartRecordingResponse>> Recorder::PlanStart(
    const v1::StartRecordingRequest& request) {
  ASSIGN_OR_RETURN(
      const Duration length,
      CHECKED_DURATION("", request, max_duration, {10min, 1s, 60min}));
  return PlanShellCall<v1::StartRecordingResponse>(
      Queue::kCommands, 1min,
      [this, length](const Call& call, const ShellSession& session)
          -> absl::StatusOr<v1::StartRecordingResponse> {
        RETURN_IF_ERROR(Start(call, session, length));
        v1::StartRecordingResponse response;
        response.set_summary("recording, for at most " + FormatSeconds(length));
        return response;
      });
}

absl::StatusOr<Plan<v1::StopRecordingResponse>> Recorder::PlanStop() {
  return PlanShellCall<v1::StopRecordingResponse>(
      Queue::kCommands, 6min, std::bind_front(&Recorder::Stop, this));
}

v1::TaskInfo DescribeTask(const v1::StartRecordingRequest&) {
  return NewTask(v1::TASK_KIND_RECORDING, "start recording");
}

v1::TaskInfo DescribeTask(const v1::StopRecordingRequest&) {
  return NewTask(v1::TASK_KIND_RECORDING, "stop recording");
}

}  // namespace uiwire::service
