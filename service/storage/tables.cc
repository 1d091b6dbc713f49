#include "service/storage/tables.h"

#include "service/base/error.h"

namespace uiwire::service {

Journal::Change InsertLease(const v1::Lease& lease, Duration ttl) {
  return [=](Database& database) {
    return database.Run("INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?)",
                        {lease.qualified_name(), lease.lease_id(),
                         ToMillis(ttl), lease.SerializeAsString()});
  };
}

Journal::Change UpdateLease(const v1::Lease& lease, Duration ttl) {
  return [=](Database& database) {
    return database.Run(
        "UPDATE leases SET ttl_ms = ?, lease = ? WHERE id = ?",
        {ToMillis(ttl), lease.SerializeAsString(), lease.lease_id()});
  };
}

Journal::Change DeleteLease(const std::string& id) {
  return [=](Database& database) {
    return database.Run("DELETE FROM leases WHERE id = ?", {id});
  };
}

absl::Status ReadLeases(
    Journal& journal,
    const std::function<void(const v1::Lease&, Duration ttl)>& take) {
  return journal.Read("SELECT ttl_ms, lease FROM leases", {}, [&](auto& row) {
    if (v1::Lease lease; lease.ParseFromString(row.Bytes(1)))
      take(lease, row.Number(0) * 1ms);
  });
}

Journal::Change SaveTask(std::function<TaskRow()> make) {
  return [make = std::move(make)](Database& database) {
    const TaskRow row = make();
    return database.Run(
        "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?)",
        {row.sequence, int64_t{row.keyed}, row.info.SerializeAsString()});
  };
}

Journal::Change DeleteTask(int64_t sequence) {
  return [=](Database& database) {
    return database.Run("DELETE FROM tasks WHERE sequence = ?", {sequence});
  };
}

absl::Status ReadTasks(Journal& journal,
                       const std::function<void(TaskRow)>& take) {
  absl::flat_hash_set<std::string> unfinished;
  RETURN_IF_ERROR(
      journal.Read("SELECT task_id FROM keys WHERE state = 0", {},
                   [&](auto& row) { unfinished.insert(row.Bytes(0)); }));
  return journal.Read(
      "SELECT sequence, keyed, info FROM tasks ORDER BY sequence", {},
      [&](auto& row) {
        TaskRow task = {row.Number(0), row.Number(1) != 0};
        task.info.ParseFromString(row.Bytes(2));
        task.key_is_unfinished = unfinished.contains(task.info.task_id());
        take(std::move(task));
      });
}

}  // namespace uiwire::service
