#pragma once

#include "absl/container/flat_hash_set.h"
#include "service/storage/journal.h"
#include "uiwire/v1/device.pb.h"
#include "uiwire/v1/task.pb.h"

// The SQL for leases and for the history of tasks. KeyTable has the keys'.
namespace uiwire::service {

Journal::Change InsertLease(const v1::Lease& lease, Duration ttl);
// By id, so that a renewal that lost a race with a release brings nothing back.
Journal::Change UpdateLease(const v1::Lease& lease, Duration ttl);
Journal::Change DeleteLease(const std::string& id);
absl::Status ReadLeases(
    Journal& journal,
    const std::function<void(const v1::Lease&, Duration ttl)>& take);

struct TaskRow {
  int64_t sequence = 0;
  bool keyed = false;
  v1::TaskInfo info;
  bool key_is_unfinished = false;  // Only when read: it had begun its input.
};

// `make` runs on the journal's thread, since it may have a screen to redact.
Journal::Change SaveTask(std::function<TaskRow()> make);
Journal::Change DeleteTask(int64_t sequence);
// Oldest first.
absl::Status ReadTasks(Journal& journal,
                       const std::function<void(TaskRow)>& take);

}  // namespace uiwire::service
