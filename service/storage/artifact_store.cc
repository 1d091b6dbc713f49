#include "service/storage/artifact_store.h"

#include <fcntl.h>

#include "service/base/digest.h"
#include "service/base/error.h"
#include "service/base/text.h"

namespace uiwire::service {

absl::Status ArtifactStore::Load(
    const std::function<std::string(const std::string&)>& caller_of) {
  TempFile::RemoveAll(journal_.folder());
  RETURN_IF_ERROR(
      journal_.Read("SELECT id, task_id, artifact FROM artifacts ORDER BY id",
                    {}, [&](auto& row) {
                      Owner owner = {row.Bytes(1)};
                      owner.artifact.ParseFromString(row.Bytes(2));
                      owner.caller = caller_of(owner.task_id);
                      const MutexLock lock(mutex_);
                      Index(last_id_ = row.Number(0), std::move(owner));
                    }));
  const MutexLock lock(mutex_);
  std::error_code ignored;
  for (const auto& file :
       std::filesystem::directory_iterator(PathOf(""), ignored)) {
    const std::string name = file.path().filename();
    if (name.size() == 64 && !file_users_.contains(name))
      unlink(file.path().c_str());
  }
  return absl::OkStatus();
}

ArtifactStore::Pending ArtifactStore::Expect(const std::string& task_id) {
  const MutexLock lock(mutex_);
  Pending pending = pending_[task_id].lock();
  if (pending == nullptr)
    pending_[task_id] = pending = std::make_shared<char>();
  return pending;
}

void ArtifactStore::Index(int64_t id, Owner owner) {
  if (++file_users_[owner.artifact.sha256()] == 1)
    bytes_ += owner.artifact.size();
  Share& share = shares_[ShareOf(owner)];
  share.ids.insert(id);
  if (++share.file_users[owner.artifact.sha256()] == 1)
    share.bytes += owner.artifact.size();
  by_task_[owner.task_id].insert(id);
  by_id_[id] = std::move(owner);
}

void ArtifactStore::Insert(Owner owner) {
  journal_.Write({[id = ++last_id_, owner](Database& database) {
                   return database.Run(
                       "INSERT INTO artifacts VALUES (?, ?, ?)",
                       {id, owner.task_id, owner.artifact.SerializeAsString()});
                 }},
                 Journal::Safety::kEventually);
  Index(last_id_, std::move(owner));
}

void ArtifactStore::Erase(int64_t id, std::vector<std::string>& unused) {
  const Owner owner = std::move(by_id_.extract(id).mapped());
  const auto& [task_id, artifact, caller] = owner;
  Share& share = shares_[ShareOf(owner)];
  share.ids.erase(id);
  if (--share.file_users[artifact.sha256()] == 0) {
    share.file_users.erase(artifact.sha256());
    share.bytes -= artifact.size();
  }
  if (share.ids.empty()) shares_.erase(ShareOf(owner));
  by_task_[task_id].erase(id);
  if (by_task_[task_id].empty()) by_task_.erase(task_id);
  if (--file_users_[artifact.sha256()] == 0) {
    file_users_.erase(artifact.sha256());
    bytes_ -= artifact.size();
    unused.push_back(artifact.sha256());
  }
  journal_.Write({[id](Database& database) {
                   return database.Run("DELETE FROM artifacts WHERE id = ?",
                                       {id});
                 }},
                 Journal::Safety::kEventually);
}

void ArtifactStore::RemoveFiles(const std::vector<std::string>& unused) const {
  for (const std::string& sha256 : unused) unlink(PathOf(sha256).c_str());
}

absl::Status ArtifactStore::Add(TempFile& file, std::vector<Owner> owners) {
  if (owners.empty()) return absl::OkStatus();
  const Error too_large(
      v1::REASON_TOO_LARGE, owners[0].artifact.name(), " has ", file.size(),
      " bytes, over what others' files leave of --max_artifact_bytes");
  if (file.size() > max_bytes_) return too_large;
  Sha256 digest;
  for (size_t at = 0; at < file.size();) {
    ASSIGN_OR_RETURN(const std::string piece, ReadPiece(file.fd(), at));
    if (piece.empty())
      return Error(v1::REASON_STORAGE_FAILED,
                   "a file in the state folder was cut short");
    digest.Add(piece);
    at += piece.size();
  }
  const std::string sha256 = digest.Finish();

  const MutexLock files_lock(files_mutex_);
  MutexLock lock(mutex_);
  // No other share gives way once it is as small as this file.
  size_t needed = file.size();
  for (const auto& [name, share] : shares_) {
    if (name != ShareOf(owners[0]))
      needed += std::min(share.bytes, file.size());
  }
  if (needed > max_bytes_ && !file_users_.contains(sha256)) return too_large;
  lock.unlock();
  RETURN_IF_ERROR(file.MoveTo(PathOf(sha256)));
  std::vector<std::string> unused;
  lock.lock();
  for (Owner& owner : owners) {
    owner.artifact.set_size(file.size());
    owner.artifact.set_sha256(sha256);
    Insert(std::move(owner));
  }
  while (bytes_ > max_bytes_) {
    const auto largest = std::ranges::max_element(
        shares_, {}, [](const auto& share) { return share.second.bytes; });
    Erase(*largest->second.ids.begin(), unused);
  }
  const bool is_kept = by_id_.contains(last_id_);
  lock.unlock();
  RemoveFiles(unused);
  return is_kept ? absl::OkStatus() : too_large;
}

absl::Status ArtifactStore::Add(absl::string_view bytes,
                                std::vector<Owner> owners) {
  ASSIGN_OR_RETURN(const std::unique_ptr<TempFile> file, NewFile());
  RETURN_IF_ERROR(file->Append(bytes));
  return Add(*file, std::move(owners));
}

void ArtifactStore::Copy(const std::string& from_task,
                         const std::string& to_task) {
  const MutexLock lock(mutex_);
  if (!by_task_.contains(from_task)) return;
  for (const int64_t id : std::set(by_task_.at(from_task)))
    Insert({to_task, by_id_.at(id).artifact, by_id_.at(id).caller});
}

void ArtifactStore::Describe(v1::TaskInfo& task) const {
  const MutexLock lock(mutex_);
  const auto pending = pending_.find(task.task_id());
  task.set_artifacts_pending(pending != pending_.end() &&
                             !pending->second.expired());
  if (const auto ids = by_task_.find(task.task_id()); ids != by_task_.end()) {
    for (const int64_t id : ids->second)
      *task.add_artifacts() = by_id_.at(id).artifact;
  }
}

absl::StatusOr<std::pair<v1::Artifact, adb::Fd>> ArtifactStore::Open(
    const std::string& task_id, const std::string& name) const {
  v1::TaskInfo task;
  task.set_task_id(task_id);
  Describe(task);
  for (const v1::Artifact& artifact : task.artifacts()) {
    if (artifact.name() != name) continue;
    adb::Fd file(open(PathOf(artifact.sha256()).c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() >= 0) return std::pair(artifact, std::move(file));
  }
  return Error(v1::REASON_ARTIFACT_NOT_FOUND, "task ", task_id,
               " has no artifact ", Quoted(name),
               task.artifacts_pending() ? " yet" : "")
      .Retryable(task.artifacts_pending());
}

void ArtifactStore::Prune(std::function<bool(const std::string&)> is_kept) {
  MutexLock outer(mutex_);
  absl::erase_if(pending_,
                 [](const auto& task) { return task.second.expired(); });
  if (by_task_.empty()) return;
  outer.unlock();
  pruner_.Post([this, is_kept = std::move(is_kept)] {
    const MutexLock files_lock(files_mutex_);
    MutexLock lock(mutex_);
    auto gone = by_task_;
    lock.unlock();
    absl::erase_if(gone, [&](const auto& task) { return is_kept(task.first); });
    std::vector<std::string> unused;
    lock.lock();
    for (const auto& [task_id, ids] : gone) {
      for (const int64_t id : ids) Erase(id, unused);
    }
    lock.unlock();
    RemoveFiles(unused);
  });
}

}  // namespace uiwire::service
