#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "service/storage/journal.h"
#include "service/storage/temp_file.h"
#include "uiwire/v1/task.pb.h"

namespace uiwire::service {

// Tasks' files, in the state folder. Equal contents are stored once. Each
// caller's videos are one share of the space, and its other files another. Past
// the limit, the oldest of the largest share go. Ownership: borrows the
// journal. Threads: any. Add() and Open() use the disk.
class ArtifactStore {
 public:
  // A task, and what it calls a file. The store fills in the size and the hash.
  struct Owner {
    std::string task_id;
    v1::Artifact artifact;
    std::string caller;
  };
  // While one exists, its task has `artifacts_pending`.
  using Pending = std::shared_ptr<void>;

  ArtifactStore(Journal& journal, size_t max_bytes)
      : journal_(journal), max_bytes_(max_bytes) {}

  // Reads the journal, and removes the files that it does not list.
  absl::Status Load(
      const std::function<std::string(const std::string& task_id)>& caller_of);

  Pending Expect(const std::string& task_id);
  absl::StatusOr<std::unique_ptr<TempFile>> NewFile() const {
    return TempFile::Create(journal_.folder());
  }
  // TOO_LARGE for a file that does not fit in its share.
  absl::Status Add(TempFile& file, std::vector<Owner> owners);
  absl::Status Add(absl::string_view bytes, std::vector<Owner> owners);
  // Gives a task another's artifacts too.
  void Copy(const std::string& from_task, const std::string& to_task);

  // Fills in `artifacts` and `artifacts_pending`.
  void Describe(v1::TaskInfo& task) const;
  absl::StatusOr<std::pair<v1::Artifact, adb::Fd>> Open(
      const std::string& task_id, const std::string& name) const;

  // Soon drops the artifacts of the tasks that are no longer kept.
  void Prune(std::function<bool(const std::string& task_id)> is_kept);
  // Waits for that.
  void Close() { pruner_.Drain(30s); }

 private:
  struct Share {
    std::set<int64_t> ids;
    absl::flat_hash_map<std::string, int> file_users;
    size_t bytes = 0;
  };

  static std::pair<std::string, bool> ShareOf(const Owner& owner) {
    return {owner.caller, owner.artifact.kind() == v1::ARTIFACT_KIND_VIDEO};
  }

  std::filesystem::path PathOf(const std::string& sha256) const {
    return journal_.folder() / "artifacts" / sha256;
  }
  void Index(int64_t id, Owner owner) REQUIRES_LOCK(mutex_);
  void Insert(Owner owner) REQUIRES_LOCK(mutex_);
  // Adds its file to `unused` if no other has it.
  void Erase(int64_t id, std::vector<std::string>& unused)
      REQUIRES_LOCK(mutex_);
  void RemoveFiles(const std::vector<std::string>& unused) const
      REQUIRES_LOCK(files_mutex_);

  Journal& journal_;
  const size_t max_bytes_;
  // Orders the adding and removing of files. Readers do not wait for it.
  Mutex files_mutex_;
  mutable Mutex mutex_;
  std::map<int64_t, Owner> by_id_ ABSL_GUARDED_BY(mutex_);  // Oldest first.
  absl::flat_hash_map<std::string, std::set<int64_t>> by_task_
      ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, int> file_users_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, std::weak_ptr<void>> pending_
      ABSL_GUARDED_BY(mutex_);
  std::map<std::pair<std::string, bool>, Share> shares_ ABSL_GUARDED_BY(mutex_);
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
  ThreadPool pruner_{{.name = "artifacts", .queue_limit = 1}};
};

}  // namespace uiwire::service
