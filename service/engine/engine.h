#pragma once

#include "service/calls/open_calls.h"
#include "service/engine/rpc_table.h"
#include "service/engine/supervisor.h"
#include "service/features/apps/install.h"
#include "service/features/commands/commands.h"
#include "service/features/devices/device_handler.h"
#include "service/features/evidence/evidence.h"
#include "service/features/evidence/recorder.h"
#include "service/features/history/task_handler.h"
#include "service/features/leases/admin_handler.h"
#include "service/features/leases/lease_handler.h"
#include "service/features/leases/onlookers.h"
#include "service/features/results/result_store.h"

namespace uiwire::service {

struct EngineOptions {
  DeviceLimits limits;
  TaskStore::Retention retention;
  size_t max_key_bytes = KeyTable::Limits().bytes_a_caller;
  size_t max_artifact_bytes = size_t{2} << 30;
  size_t max_install_bytes = size_t{16} << 30;
  bool require_idempotency_key = false;
  CommandPolicy policy;
  std::optional<v1::CommandTemplate> between_leases;
  DeviceHandler::SetupReader read_setup;
  TaskStore::WaitListener on_wait_passed;
};

// The service without gRPC: the path that every call takes on this node.
// Ownership: borrows the registry and the journal. Threads: any.
class Engine {
 public:
  Engine(Registry& registry, Journal& journal, EngineOptions options);

  // Reads what the last run left. Call it first, before the registry's Start().
  absl::Status Load();

  // One Run() for each row of rpc_table.h. It validates, enqueues and returns,
  // and the request is not used after that. The reply ends exactly once,
  // perhaps before the return. Stopping `caller` ends the call.
#define UIWIRE_DECLARE_RUN(Name, ...)                               \
  void Run(const v1::Name##Request& request, CallContextPtr caller, \
           ReplyTo<v1::Name##Request> reply);
  UIWIRE_RPCS(UIWIRE_DECLARE_RUN)

  const DeviceHandler& devices() const { return devices_; }
  LeaseHandler& leases() { return leases_; }
  Lab& lab() { return lab_; }
  absl::Status CheckState() const { return journal_.CheckWritable(); }

  // Refuses new calls, ends the open ones with SHUTTING_DOWN, and closes the
  // devices. An action that has begun has `grace` to finish. Call it before
  // destruction. Returns false if a slow query is still running, in which case
  // the destructor would block on it.
  bool Shutdown(Duration grace = {});

 private:
  // What the engine needs of a valid request. It holds no typed text.
  struct CheckedRequest {
    std::optional<std::string> serial;  // Unset if it needs no device.
    PageWish pages = PageWish::kNo;
    std::optional<v1::Driver> driver;  // Unset if it does not use the screen.
    std::string lease_id;
    size_t max_reply_bytes = 0;
    bool sends_input = false;
    bool background = false;
    bool stops_at_once = false;
    std::vector<std::string> secrets;
    std::optional<v1::TaskInfo> task;  // Unset for a plain read.
    v1::Evidence evidence = v1::EVIDENCE_UNSPECIFIED;
  };

  const Roots& roots() const { return options_.policy.roots; }
  template <typename Request>
  absl::StatusOr<CheckedRequest> Check(const Request& request) const;
  // `row` gives the value of the expression in the RPC's row.
  template <typename Request, typename Row>
  void Dispatch(const Request& request, Row row, CallContextPtr caller,
                ReplyTo<Request> reply);
  // Runs `check` on a pool, and then `done` unless the call has ended first.
  void CheckAside(const CallContextPtr& caller, const std::string& serial,
                  Duration timeout, std::function<void()> check,
                  Done<std::monostate> done);
  template <typename Request, typename Response>
  void Start(const Request& request, const absl::StatusOr<Plan<Response>>& plan,
             CallContextPtr caller, Done<Response> done);
  // `run` is null without a key.
  template <typename Request, typename Response>
  void Launch(const CheckedRequest& request, const Plan<Response>& plan,
              CallContextPtr context, const KeyTable::RunPtr& run,
              Done<Response> done);
  template <typename Request, typename Response>
  void Finish(const Call& call, const KeyTable::RunPtr& run,
              absl::StatusOr<Response> outcome, const Done<Response>& done);

  absl::StatusOr<DevicePtr> FindDevice(const CheckedRequest& request,
                                       const Identity& identity) const;
  // Counts the call as open, on its device if it has one.
  absl::Status Open(const CheckedRequest& request, const KeyTable::RunPtr& run,
                    Call& call);
  void LeaveDevice(const Call& call);
  void Close(const Call& call);
  std::shared_ptr<DeviceContext> ContextOf(const DevicePtr& device);
  void PruneRegularly();

  Registry& registry_;
  Journal& journal_;
  const EngineOptions options_;
  OpenCalls open_;
  TaskStore store_{journal_, options_.retention, registry_.clock(),
                   options_.on_wait_passed};
  KeyTable keys_{journal_,
                 registry_.clock(),
                 {options_.retention.bytes, options_.max_key_bytes}};
  ArtifactStore artifacts_{journal_, options_.max_artifact_bytes};
  UploadSpace uploads_{journal_.folder(),
                       {options_.max_install_bytes,
                        "bytes of APKs being installed (--max_install_bytes)"}};
  ResultStore results_{journal_, registry_.clock()};
  Onlookers onlookers_;
  DeviceHandler devices_;
  Runtime runtime_{registry_.clock()};
  Lab lab_;
  LeaseHandler leases_{lab_, keys_, options_.require_idempotency_key};
  AdminHandler admin_{lab_, keys_};
  TaskHandler tasks_{store_, artifacts_, runtime_};
  EvidenceCollector evidence_{artifacts_};
  Recorder recorder_{artifacts_, lab_.work};
};

}  // namespace uiwire::service
