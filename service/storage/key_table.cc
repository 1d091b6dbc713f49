#include "service/storage/key_table.h"

#include <openssl/hmac.h>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "service/base/error.h"

namespace uiwire::service {
namespace {

enum KeyState : int64_t { kUnfinished, kSucceeded, kFailed };

const std::string& OwnerOf(const CallContextPtr& context) {
  return context->identity()->name;
}

absl::Status Store(Database& database, const KeyTable::Run& run, WallTime now,
                   KeyState state, absl::string_view outcome) {
  return database.Run(
      "INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?, ?, ?)",
      {OwnerOf(run.context), run.key, run.hash, run.context->id(),
       ToMicros(now), state, outcome});
}

// Drops the oldest replies that no longer fit in `room`.
absl::Status StoreReply(Database& database, const KeyTable::Run& run,
                        WallTime now, absl::string_view reply, int64_t room) {
  const int64_t size = reply.size();
  if (size > room) return absl::OkStatus();
  RETURN_IF_ERROR(database.Run(
      "DELETE FROM replies WHERE rowid IN (SELECT id FROM (SELECT rowid AS id, "
      "sum(size) OVER (ORDER BY rowid DESC) AS kept FROM replies) WHERE kept > "
      "?)",
      {room - size}));
  return database.Run("INSERT INTO replies VALUES (?, ?, ?, ?)",
                      {run.context->id(), ToMicros(now), size, reply});
}

absl::Status KeyConflict() {
  return Error(v1::REASON_IDEMPOTENCY_CONFLICT,
               "this idempotency_key was used for another request");
}

}  // namespace

absl::Status Replayed(const absl::Status& failure) {
  Error error(failure);
  error.detail().set_replayed(true);
  return error;
}

absl::Status DiedAfterCommit() {
  return Error(v1::REASON_OUTCOME_UNKNOWN,
               "the service stopped after this task began to send input, and "
               "before it finished")
      .AfterInput();
}

absl::Status CheckKey(const std::string& key, bool required) {
  if (key.size() > 256)
    return InvalidField("idempotency_key", "is over 256 bytes");
  if (!key.empty() || !required) return absl::OkStatus();
  return InvalidField(
      "idempotency_key",
      "is required, since the service runs with --require_idempotency_key");
}

std::string KeyTable::Hash(const google::protobuf::Message& request) const {
  std::string bytes = absl::StrCat(request.GetTypeName(), "/");
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);  // Labels are a map.
    request.SerializeToCodedStream(&stream);
  }
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned int size = 0;
  HMAC(EVP_sha256(), journal_.secret().data(), journal_.secret().size(),
       reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
       digest, &size);
  return {digest, digest + size};
}

void KeyTable::Admit(Claim claim) {
  const JobOwner owner = {
      .caller = absl::Hash<std::string>()(claim.caller->identity()->account())};
  if (!admissions_.Post([this, claim] { Decide(claim); }, owner)) {
    claim.on_replay(
        Error(v1::REASON_OVERLOADED,
              "too many calls are waiting for their keys to be looked up"));
  }
}

void KeyTable::Decide(const Claim& claim) {
  MutexLock lock(mutex_);
  if (claim.on_absent) {
    const bool is_under_way =
        live_.contains(std::pair(OwnerOf(claim.caller), claim.key));
    lock.unlock();
    if (!ReplayFromDisk(claim)) claim.on_absent(is_under_way);
    return;
  }
  if (const auto live = live_.find(std::pair(OwnerOf(claim.caller), claim.key));
      live != live_.end()) {
    const RunPtr run = live->second;
    const auto unsaved = run->is_unsaved ? run->settled : std::nullopt;
    // Its callers have all gone, and their cancellation is not this one's
    // answer.
    if (claim.needs_a_caller && !unsaved && !run->context->stopped().ok()) {
      return run->joined.push_back(
          [this, claim](const absl::StatusOr<std::string>&) { Admit(claim); });
    }
    const bool joins = run->hash == claim.hash && !claim.on_known && !unsaved;
    if (joins) run->joined.push_back(claim.on_replay);
    lock.unlock();
    if (joins) return CountCaller(claim, run);
    if (run->hash != claim.hash) return claim.on_replay(KeyConflict());
    if (claim.on_known) return claim.on_known(run->context->id());
    return claim.on_replay(unsaved->ok() ? *unsaved
                                         : Replayed(unsaved->status()));
  }
  lock.unlock();
  // A run leaves memory only after it is on disk, and only this thread adds
  // one.
  if (ReplayFromDisk(claim)) return;
  if (claim.only_replays)
    return claim.on_replay(Error(v1::REASON_TASK_NOT_FOUND, "the key is new"));
  if (absl::Status room = CheckRoom(OwnerOf(claim.caller)); !room.ok())
    return claim.on_replay(room);
  const auto run = std::make_shared<Run>();
  run->key = claim.key;
  run->hash = claim.hash;
  run->context = claim.caller->Detached();
  lock.lock();
  live_[std::pair(OwnerOf(claim.caller), claim.key)] = run;
  lock.unlock();
  CountCaller(claim, run);
  claim.on_first(run);
}

absl::Status KeyTable::CheckRoom(const std::string& caller) {
  size_t held = 0;
  RETURN_IF_ERROR(journal_.Read("SELECT bytes FROM key_bytes WHERE caller = ?",
                                {caller},
                                [&](auto& row) { held = row.Number(0); }));
  if (held < limits_.bytes_a_caller) return absl::OkStatus();
  return Error(v1::REASON_OVERLOADED,
               "this caller's keys of the last 24 hours take ", held,
               " bytes, which is its limit (--max_key_bytes)");
}

void KeyTable::CountCaller(const Claim& claim, const RunPtr& run) {
  if (!claim.needs_a_caller) return;
  MutexLock lock(mutex_);
  ++run->callers;
  lock.unlock();
  StopHandle on_stop = claim.caller->OnStop(
      [this, weak = std::weak_ptr(run)](const absl::Status& why) {
        const RunPtr left = weak.lock();
        MutexLock counting(mutex_);
        if (left == nullptr || --left->callers > 0) return;
        counting.unlock();
        left->context->Stop(why);
      });
  lock.lock();
  run->caller_stops.push_back(std::move(on_stop));
}

bool KeyTable::ReplayFromDisk(const Claim& claim) {
  struct Stored {
    std::string hash, task_id, outcome;
    int64_t state;
  };
  std::optional<Stored> stored;
  const absl::Status read = journal_.Read(
      "SELECT hash, task_id, coalesce(replies.outcome, keys.outcome), state "
      "FROM keys LEFT JOIN replies USING (task_id) "
      "WHERE caller = ? AND key = ? AND keys.created > ?",
      {OwnerOf(claim.caller), claim.key, ToMicros(clock_.WallNow() - kLife)},
      [&](const Database::Row& row) {
        stored = {row.Bytes(0), row.Bytes(1), row.Bytes(2), row.Number(3)};
      });
  if (!read.ok()) {
    claim.on_replay(Error(read).Prefix("the service cannot read its keys: "));
  } else if (!stored) {
    return false;
  } else if (stored->hash != claim.hash) {
    claim.on_replay(KeyConflict());
  } else if (stored->state == kUnfinished) {
    Error error(Replayed(DiedAfterCommit()));
    error.detail().set_task_id(stored->task_id);
    claim.on_replay(error);
  } else if (claim.on_known) {
    claim.on_known(stored->task_id);
  } else if (stored->state == kSucceeded) {
    claim.on_replay(stored->outcome);
  } else {
    v1::StatusDetails failure;
    failure.ParseFromString(stored->outcome);
    claim.on_replay(Replayed(FromStatusDetails(failure)));
  }
  return true;
}

void KeyTable::Commit(const RunPtr& run, Journal::Change also,
                      std::function<void(const absl::Status&)> done) {
  journal_.Write({[run, now = clock_.WallNow()](Database& database) {
                    return Store(database, *run, now, kUnfinished, "");
                  },
                  std::move(also)},
                 Journal::Safety::kSurvivesPowerLoss, std::move(done));
}

Journal::Change KeyTable::Settle(
    const RunPtr& run, std::optional<absl::StatusOr<std::string>> outcome,
    std::string brief) const {
  std::string whole;
  if (!brief.empty()) whole = std::exchange(**outcome, std::move(brief));
  run->settled = std::move(outcome);
  return [run, now = clock_.WallNow(), whole = std::move(whole),
          room = limits_.reply_bytes](Database& database) {
    const auto& outcome = run->settled;
    if (!outcome)
      return database.Run("DELETE FROM keys WHERE caller = ? AND key = ?",
                          {OwnerOf(run->context), run->key});
    if (!whole.empty())
      RETURN_IF_ERROR(StoreReply(database, *run, now, whole, room));
    if (outcome->ok()) return Store(database, *run, now, kSucceeded, **outcome);
    return Store(database, *run, now, kFailed,
                 ToStatusDetails(outcome->status()).SerializeAsString());
  };
}

void KeyTable::Finish(const RunPtr& run,
                      const absl::StatusOr<std::string>& outcome,
                      bool keep_in_memory) {
  const absl::StatusOr<std::string> again =
      outcome.ok() ? outcome : Replayed(outcome.status());
  MutexLock lock(mutex_);
  if (keep_in_memory) {
    run->is_unsaved = true;
  } else {
    live_.erase(std::pair(OwnerOf(run->context), run->key));
  }
  const std::vector<Done<std::string>> joined = std::exchange(run->joined, {});
  lock.unlock();
  for (const Done<std::string>& done : joined) done(again);
}

void KeyTable::ForgetOldKeys() {
  const int64_t oldest = ToMicros(clock_.WallNow() - kLife);
  journal_.Write(
      {[oldest](Database& database) {
        RETURN_IF_ERROR(
            database.Run("DELETE FROM replies WHERE created <= ?", {oldest}));
        RETURN_IF_ERROR(
            database.Run("DELETE FROM phones WHERE used <= ?", {oldest}));
        return database.Run("DELETE FROM keys WHERE created <= ?", {oldest});
      }},
      Journal::Safety::kEventually);
  const MutexLock lock(mutex_);
  absl::erase_if(live_, [this](const auto& entry) {
    return entry.second->context->arrived() < clock_.Now() - kLife;
  });
}

}  // namespace uiwire::service
