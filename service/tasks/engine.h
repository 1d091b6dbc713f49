#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "service/devices/registry.h"
#include "service/tasks/call.h"

namespace uiwire {

struct Limits {
  size_t open_calls = 50'000;
  size_t queued_actions = 100;  // For each device.
  size_t refs = 20'000;         // For each device.
};

// UiService without gRPC. Each method validates, enqueues and returns; `done`
// then runs exactly once, perhaps before the method has returned. The request
// is not used after that return.
// Ownership: borrows the registry. Threads: any.
class Engine {
 public:
  Engine(Registry& registry, Limits limits)
      : registry_(registry), limits_(limits) {}

  void Run(const v1::DumpRequest& request, TaskPtr task,
           Done<v1::DumpResponse> done);
  void Run(const v1::FindRequest& request, TaskPtr task,
           Done<v1::FindResponse> done);
  void Run(const v1::MapRequest& request, TaskPtr task,
           Done<v1::MapResponse> done);
  void Run(const v1::ScreenshotRequest& request, TaskPtr task,
           Done<v1::ScreenshotResponse> done);
  void Run(const v1::WaitForRequest& request, TaskPtr task,
           Done<v1::WaitResult> done);
  void Run(const v1::ActRequest& request, TaskPtr task,
           Done<v1::ActResponse> done);
  void Run(const v1::BatchRequest& request, TaskPtr task,
           Done<v1::BatchResponse> done);

  // Refuses new calls, ends the open ones with SHUTTING_DOWN, and closes the
  // devices. Returns false if an XPath query is still running, in which case
  // the destructor would block on it.
  bool Shutdown();

 private:
  template <typename Request, typename Response>
  void Start(const Request& request,
             absl::StatusOr<Plan<Response>> (*make_plan)(const Request&,
                                                         const std::string&),
             TaskPtr task, Done<Response> done);

  // Counts the call as open, on its device if it has one.
  absl::Status Open(Call& call, const std::string* serial, v1::Driver driver);
  void Close(const Call& call);

  Registry& registry_;
  const Limits limits_;
  std::mutex mutex_;
  std::condition_variable all_closed_;
  absl::flat_hash_set<TaskPtr> open_;
  bool shutting_down_ = false;
  absl::flat_hash_map<const Device*, std::unique_ptr<Lane>> lanes_;
  Runtime runtime_;
};

}  // namespace uiwire
