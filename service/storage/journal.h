#pragma once

#include <sys/types.h>

#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "adb/socket.h"
#include "service/base/mutex.h"
#include "service/base/thread_pool.h"
#include "service/storage/database.h"

namespace uiwire::service {

// The state folder: keys, leases and tasks, in SQLite. One thread writes, and
// whatever is waiting shares a transaction, and so a disk sync.
// Threads: any.
class Journal {
 public:
  using Change = std::function<absl::Status(Database&)>;

  enum class Safety {
    // For bulky history. Other writes go ahead of it, and do not share its
    // fate.
    kEventually,
    kSurvivesCrash,      // Handed to the kernel, with no sync.
    kSurvivesPowerLoss,  // One sync.
  };

  // Refuses, leaving the files as they were, a folder that another service is
  // using and a database that is damaged, foreign or from a newer version.
  static absl::StatusOr<std::unique_ptr<Journal>> Open(
      const std::filesystem::path& folder);

  // Applies all of `changes` or none, in order of call. `done`, which may be
  // null, then runs on the writer's thread.
  void Write(std::vector<Change> changes, Safety safety,
             std::function<void(const absl::Status&)> done = nullptr);

  // Sees every write that is done, and does not wait for one under way.
  absl::Status Read(const std::string& sql,
                    std::initializer_list<Database::Value> values,
                    const std::function<void(const Database::Row&)>& on_row);

  // Fails if the disk is full, or if writes have failed and none has worked
  // since.
  absl::Status CheckWritable();

  // Whether any run on this folder may have been given a secret, which is then
  // in no file.
  bool had_secrets() const { return had_secrets_; }
  void NoteSecret() const;

  // Waits for the writes that have been asked for.
  void Flush();

  // For hashing requests. It is kept out of the database, so that a copy of
  // that cannot be used to guess what was typed.
  const std::string& secret() const { return secret_; }

  const std::filesystem::path& folder() const { return folder_; }

 private:
  struct Pending {
    std::vector<Change> changes;
    Safety safety;
    std::function<void(const absl::Status&)> done;
  };

  Journal(const std::filesystem::path& folder, adb::Fd lock, std::string secret,
          Database writer, Database reader);
  // Fails once the folder's files have been deleted or replaced, as every write
  // then does: a restart would not find what it wrote.
  absl::Status CheckInPlace() const;
  void WriteAllPending();
  // Writes from the front of `batch` until it is empty or `stop_at` has passed.
  void WriteSome(std::deque<Pending>& batch, Instant stop_at);
  absl::Status Transact(const std::deque<Pending>& batch, Instant stop_at,
                        size_t& tried);

  const std::filesystem::path folder_;
  const adb::Fd lock_;
  const bool had_secrets_;
  const std::string secret_;
  std::vector<std::pair<std::filesystem::path, ino_t>> files_;
  Database writer_;
  Mutex reader_mutex_;
  Database reader_ ABSL_GUARDED_BY(reader_mutex_);
  Mutex mutex_;
  std::deque<Pending> urgent_ ABSL_GUARDED_BY(mutex_);
  std::deque<Pending> eventual_ ABSL_GUARDED_BY(mutex_);
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  bool failing_ = false;  // The same, for the writer alone.
  ThreadPool thread_{{.name = "journal"}};
};

}  // namespace uiwire::service
