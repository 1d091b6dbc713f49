#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "google/protobuf/message.h"
#include "service/base/call_context.h"
#include "service/base/mutex.h"
#include "service/storage/journal.h"

namespace uiwire::service {

// Idempotency keys. A run in progress is in memory, and the rest are on disk.
// Outcomes are serialized responses. Ownership: borrows the journal.
// Threads: any.
class KeyTable {
 public:
  static constexpr Duration kLife = 24 * 60min;

  struct Limits {
    size_t reply_bytes =
        64 << 20;  // For all whole replies that have a brief form.
    size_t bytes_a_caller = size_t{16} << 30;
  };

  // The first call with a key.
  struct Run {
    std::string key;
    std::string hash;
    CallContextPtr
        context;  // Not the caller's, so that it can outlive the call.

   private:
    friend class KeyTable;
    int callers = 0;
    std::vector<StopHandle> caller_stops;
    std::vector<Done<std::string>> joined;
    std::optional<absl::StatusOr<std::string>> settled;
    bool is_unsaved = false;
  };
  using RunPtr = std::shared_ptr<Run>;

  struct Claim {
    std::string key;
    std::string hash;  // From Hash().
    CallContextPtr caller;
    // The run stops once no caller is waiting for it.
    bool needs_a_caller = false;
    // A new key is TASK_NOT_FOUND, and no run is started.
    bool only_replays = false;
    // If set, an earlier run is answered with only its id, ended or not.
    std::function<void(const std::string& task_id)> on_known;
    // If set, only a finished run counts, and none is started.
    std::function<void(bool is_under_way)> on_absent;
    // Exactly one of these, or the above, is called.
    std::function<void(const RunPtr&)> on_first;
    Done<std::string> on_replay;
  };

  KeyTable(Journal& journal, const Clock& clock, Limits limits)
      : journal_(journal), clock_(clock), limits_(limits) {}

  std::string Hash(const google::protobuf::Message& request) const;

  // Looks the key up on a thread of its own, in order of call.
  void Admit(Claim claim);

  // Puts the key on disk along with `also`, in one sync. Input may follow once
  // `done` gets OK.
  void Commit(const RunPtr& run, Journal::Change also,
              std::function<void(const absl::Status&)> done);

  // The change that stores `outcome` for later calls or, with none, frees the
  // key. A large response gives way to `brief`, if there is one, once newer
  // ones
  // need its room.
  Journal::Change Settle(const RunPtr& run,
                         std::optional<absl::StatusOr<std::string>> outcome,
                         std::string brief = "") const;

  // Answers those who joined. Call it once Settle()'s change has been tried;
  // `keep_in_memory` is for an outcome that could not be written.
  void Finish(const RunPtr& run, const absl::StatusOr<std::string>& outcome,
              bool keep_in_memory);

  void ForgetOldKeys();
  void Drain() { admissions_.Drain(30s); }

 private:
  void Decide(const Claim& claim);
  void CountCaller(const Claim& claim, const RunPtr& run);
  // Returns false if the key is not on disk.
  bool ReplayFromDisk(const Claim& claim);
  absl::Status CheckRoom(const std::string& caller);

  Journal& journal_;
  const Clock& clock_;
  const Limits limits_;
  Mutex mutex_;
  // By the caller's name and the key.
  absl::flat_hash_map<std::pair<std::string, std::string>, RunPtr> live_
      ABSL_GUARDED_BY(mutex_);
  ThreadPool admissions_{{.name = "keys", .queue_limit = 10'000}};
};

template <typename Response>
absl::StatusOr<std::string> Serialized(
    const absl::StatusOr<Response>& outcome) {
  if (!outcome.ok()) return outcome.status();
  return outcome->SerializeAsString();
}

// A Claim's `on_replay` that gives `done` the response, marked as replayed.
template <typename Response>
Done<std::string> ParsingReplay(Done<Response> done) {
  return [done = std::move(done)](const absl::StatusOr<std::string>& outcome) {
    if (!outcome.ok()) return done(outcome.status());
    Response response;
    response.ParseFromString(*outcome);
    response.set_replayed(true);
    done(std::move(response));
  };
}

// Marks an error as the outcome of an earlier call.
absl::Status Replayed(const absl::Status& failure);

// OUTCOME_UNKNOWN, for a task whose key was committed when the service died.
absl::Status DiedAfterCommit();

absl::Status CheckKey(const std::string& key, bool required);

}  // namespace uiwire::service
