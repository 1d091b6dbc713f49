#pragma once

#include <memory>

#include "service/calls/call.h"
#include "service/calls/open_calls.h"
#include "service/storage/artifact_store.h"

namespace uiwire::service {

// Keeps a screenshot, the tree and the end of the log as a task's artifacts.
// Tasks that are waiting on one device are served by one screenshot and one
// read of its log. Ownership: borrows the store. Threads: any.
class EvidenceCollector {
 public:
  explicit EvidenceCollector(ArtifactStore& artifacts)
      : artifacts_(artifacts) {}

  // For a task that has just ended. It does not block.
  void CollectAtEnd(const Call& call, bool failed);
  // For a step of a batch. It returns early if the batch ends.
  void CollectAndWait(const Call& call, int step);

  // Gives up what is under way, and waits for that.
  void Close() { open_.Drain(); }

 private:
  struct Request;
  struct DeviceQueue;

  void Enqueue(Request request);
  void Serve(const std::vector<Request>& requests);

  ArtifactStore& artifacts_;
  OpenCalls open_;
};

}  // namespace uiwire::service
