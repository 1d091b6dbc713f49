#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "service/calls/call.h"
#include "service/devices/registry.h"
#include "service/features/commands/commands.h"
#include "service/features/files/file_plans.h"
#include "service/features/history/task_handler.h"
#include "service/features/leases/lease_handler.h"

namespace uiwire::service {

struct EngineOptions {
  size_t max_queued_actions = 200;  // For each device.
  size_t max_refs = 20'000;         // For each device.

  TaskStore::Retention retention;
  bool require_idempotency_key = false;
  CommandPolicy policy;
};

// The service without gRPC: the calls on one device, and the desks of the rest.
// Each Run() validates, enqueues and returns; `done` then runs exactly once,
// perhaps before that return, after which the request is not used. Stopping
// `caller` ends the call. Requests must have passed RefuseUnknown(). Ownership:
// borrows the registry and the journal. Threads: any.
class Engine {
 public:
  Engine(Registry& registry, Journal& journal, EngineOptions options);

  // Reads what the last run left. Call before anything else, the registry's
  // Start() included.
  absl::Status Load();

  // For each request that is listed at the end of engine.cc.
  template <typename Request, typename Response>
  void Run(const Request& request, CallContextPtr caller, Done<Response> done);

  void Run(const v1::ListTemplatesRequest&, const CallContextPtr&,
           const Done<v1::ListTemplatesResponse>& done) {
    done(options_.policy.Templates());
  }

  void Upload(const v1::UploadFileRequest& first, CallContextPtr caller,
              std::shared_ptr<UploadFeed> rest,
              Done<v1::UploadFileResponse> done);
  void Watch(const v1::DownloadFileRequest& request, CallContextPtr caller,
             std::shared_ptr<DownloadFeed> feed);

  TaskHandler& tasks() { return task_handler_; }
  LeaseHandler& devices() { return lease_handler_; }
  const EngineOptions& options() const { return options_; }

  // Refuses new calls, ends the open ones with SHUTTING_DOWN, and closes the
  // devices. An action that has begun has `grace` to finish. Call it before
  // destruction. Returns false if a slow query is still running, in which case
  // the destructor would block on it.
  bool Shutdown(Duration grace = {});

 private:
  // A valid request, with nothing left of its text.
  struct CheckedRequest {
    std::optional<std::string> serial;  // Unset if it needs no device.
    std::optional<v1::Driver> driver;   // Unset if it does not use the screen.

    std::string lease_id;
    size_t max_reply_bytes = 0;
    bool sends_input = false;
    bool background = false;
    std::optional<v1::TaskInfo> task;  // Unset for a plain read.
  };

  template <typename Request>
  absl::StatusOr<CheckedRequest> Check(const Request& request) const;
  template <typename Request, typename Response>
  void Start(const Request& request, const absl::StatusOr<Plan<Response>>& plan,
             CallContextPtr caller, Done<Response> done);
  // `run` is null without a key.
  template <typename Response>
  void Launch(const CheckedRequest& order, const Plan<Response>& plan,
              CallContextPtr context, const KeyTable::RunPtr& run,
              Done<Response> done);
  template <typename Response>
  void Finish(const Call& call, const KeyTable::RunPtr& run,
              absl::StatusOr<Response> outcome, const Done<Response>& done);

  absl::StatusOr<Device*> FindDevice(const CheckedRequest& order,
                                     const Identity& identity) const;
  // Counts the call as open, on its device if it has one.
  absl::Status Open(const CheckedRequest& order, Call& call);
  void Close(const Call& call);
  void PruneRegularly();

  Registry& registry_;
  Journal& journal_;
  const EngineOptions options_;
  std::mutex mutex_;
  std::condition_variable all_closed_;
  absl::flat_hash_set<CallContextPtr> open_;
  bool shutting_down_ = false;
  TaskStore store_;
  KeyTable keys_;
  LeaseHandler lease_handler_;
  absl::flat_hash_map<const Device*, std::unique_ptr<DeviceContext>> lanes_;
  Runtime runtime_;
  TaskHandler task_handler_{store_, runtime_};
};

}  // namespace uiwire::service
