#include "service/features/evidence/evidence.h"

#include <map>

#include "service/base/log.h"
#include "service/calls/session.h"
#include "service/features/logs/log_lines.h"
#include "service/features/logs/watch_logs.h"
#include "service/features/reads/tree_reads.h"

namespace uiwire::service {

struct EvidenceCollector::Request {
  Call call;
  std::string name;  // Of its files, less their endings.
  int step = 0;
  std::shared_ptr<KeptScreen> screen;  // Null for the screen as it is now.
  std::function<void()> done;
  std::string task_id;
  ArtifactStore::Pending pending;
};

struct EvidenceCollector::DeviceQueue {
  Mutex mutex;
  std::vector<Request> waiting ABSL_GUARDED_BY(mutex);
  ThreadPool thread{{.name = "evidence"}};
};

namespace {

constexpr Duration kEvidenceLimit = 10s;

absl::StatusOr<std::string> ReadLogTail(const Call& call) {
  return WithPart<Logs>(
      call, call.Now() + kEvidenceLimit,
      [&](Logs& logs, const Session&) -> absl::StatusOr<std::string> {
        ASSIGN_OR_RETURN(const int64_t now, logs.ReadTime());
        const int64_t oldest = OldestSafeLine(call, now);
        ASSIGN_OR_RETURN(const LogLines lines, logs.ReadLast(500));
        std::string text;
        for (const LogLinePtr& line : lines) {
          LogLine scrubbed = *line;
          call.device->typed()->ScrubAll(scrubbed.message);
          if (line->time >= oldest) text += FormatLogLine(scrubbed);
        }
        return text;
      });
}

absl::StatusOr<std::string> ReadTreeNow(Call call) {
  call.started = call.Now();
  v1::DumpRequest request;
  *request.mutable_timeout() = ToProto(kEvidenceLimit);
  ASSIGN_OR_RETURN(const Plan<v1::DumpResponse> plan, PlanDump(request, ""));
  ASSIGN_OR_RETURN(const v1::DumpResponse dump,
                   Await<v1::DumpResponse>(std::bind_front(plan, call)));
  if (dump.malformed())
    return Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "the dump was cut off");
  return call.device->typed()->ScrubXml(dump.xml());
}

}  // namespace

void EvidenceCollector::CollectAtEnd(const Call& call, bool failed) {
  // Nothing changes the record of a task that has ended.
  const int step = call.record->brief.step();
  Enqueue({call,
           failed      ? "failure"
           : step == 0 ? "end"
                       : absl::StrCat("step-", step),
           step, call.record->last_screen});
}

void EvidenceCollector::CollectAndWait(const Call& call, int step) {
  AwaitOperation<std::monostate>(
      call, call.limit, std::monostate(),
      [&](auto collecting) {
        Enqueue({call, absl::StrCat("step-", step), step, nullptr,
                 [collecting] { collecting->Finish(std::monostate()); }});
      })
      .IgnoreError();
}

void EvidenceCollector::Enqueue(Request request) {
  request.task_id = request.call.context->id();
  request.pending = artifacts_.Expect(request.task_id);
  request.call = {.context = request.call.context->Detached(),
                  .runtime = request.call.runtime,
                  .device = request.call.device,
                  .started = request.call.Now(),
                  .max_reply_bytes = INT_MAX,
                  .store = request.call.store};
  if (!open_.Add(request.call.context).ok())
    return request.done ? request.done() : void();
  auto& queue = request.call.device->feature_data().Get<DeviceQueue>();
  const MutexLock lock(queue.mutex);
  queue.waiting.push_back(std::move(request));
  if (queue.waiting.size() > 1) return;
  queue.thread.Post([this, &queue] {
    MutexLock taking(queue.mutex);
    std::vector<Request> requests = std::exchange(queue.waiting, {});
    taking.unlock();
    Serve(requests);
    for (Request& served : requests) {
      served.pending = nullptr;
      if (served.done) served.done();
      open_.Remove(served.call.context);
    }
  });
}

void EvidenceCollector::Serve(const std::vector<Request>& requests) {
  const Call& call = requests[0].call;
  const auto keep =
      [&](v1::ArtifactKind kind, const char* ending,
          const std::vector<const Request*>& takers,
          const std::function<absl::StatusOr<std::string>()>& read) {
        if (takers.empty() || !call.context->stopped().ok()) return;
        std::vector<ArtifactStore::Owner> owners;
        for (const Request* request : takers) {
          v1::Artifact& artifact =
              owners
                  .emplace_back(ArtifactStore::Owner{
                      request->task_id,
                      {},
                      request->call.context->identity()->name})
                  .artifact;
          artifact.set_name(request->name + ending);
          artifact.set_kind(kind);
          artifact.set_step(request->step);
        }
        const absl::StatusOr<std::string> bytes = read();
        const absl::Status kept =
            bytes.ok() ? artifacts_.Add(*bytes, std::move(owners))
                       : bytes.status();
        if (kept.ok() || ReasonOf(kept) == v1::REASON_UNSUPPORTED) return;
        LogWarning("evidence was not kept",
                   {{"task", takers[0]->task_id},
                    {"file", takers[0]->name + ending},
                    {"cause", std::string(kept.message())}});
      };

  std::vector<const Request*> all;
  std::vector<const Request*> log_readers;
  std::map<KeptScreen*, std::vector<const Request*>> by_screen;
  for (const Request& request : requests) {
    all.push_back(&request);
    if (request.call.context->identity()->logs) log_readers.push_back(&request);
    by_screen[request.screen.get()].push_back(&request);
  }
  keep(v1::ARTIFACT_KIND_SCREENSHOT, ".png", all, [&] {
    return call.device->worker().connection()->Screenshot(kEvidenceLimit);
  });
  for (const auto& group : by_screen)
    keep(v1::ARTIFACT_KIND_TREE, ".xml", group.second, [&] {
      return group.first != nullptr ? group.first->xml() : ReadTreeNow(call);
    });
  keep(v1::ARTIFACT_KIND_LOG, ".log", log_readers,
       [&] { return ReadLogTail(call); });
}

}  // namespace uiwire::service
