#include "service/storage/database.h"

#include <sqlite3.h>
#include <cstring>

#include "service/base/error.h"

namespace uiwire::service {

int64_t Database::Row::Number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Database::Row::Bytes(int column) const {
  const auto* bytes =
      static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, bytes + sqlite3_column_bytes(statement_, column)};
}

Database::Database(sqlite3* connection)
    : connection_(connection, sqlite3_close) {}

absl::Status Database::LastError() const {
  sqlite3* connection = connection_.get();
  const int code = sqlite3_errcode(connection);
  Error error(v1::REASON_STORAGE_FAILED, sqlite3_errmsg(connection));
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    return error.Because(Cause::kPermanent);
  const int cause = sqlite3_system_errno(connection);
  if (cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
    error.Append(absl::StrCat(" (", std::strerror(cause), ")"));
  return error;
}

absl::StatusOr<Database> Database::Open(const std::string& path,
                                        bool read_only) {
  sqlite3* connection = nullptr;
  const int result =
      sqlite3_open_v2(path.c_str(), &connection,
                      read_only ? SQLITE_OPEN_READONLY
                                : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                      nullptr);
  Database database(connection);
  if (result != SQLITE_OK) return database.LastError();
  sqlite3_busy_timeout(connection, 2000);
  return database;
}

absl::Status Database::Run(const std::string& sql,
                           std::initializer_list<Value> values,
                           const std::function<void(const Row&)>& on_row) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement,
                         nullptr) != SQLITE_OK) {
    return LastError();
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(
      statement, sqlite3_finalize);
  int position = 0;
  for (const Value& value : values) {
    if (const auto* bytes = std::get_if<absl::string_view>(&value)) {
      // A null pointer would bind NULL.
      sqlite3_bind_blob64(statement, ++position,
                          bytes->empty() ? "" : bytes->data(), bytes->size(),
                          nullptr);
    } else {
      sqlite3_bind_int64(statement, ++position, std::get<int64_t>(value));
    }
  }
  int result = SQLITE_ROW;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    if (on_row) on_row(Row(statement));
  }
  return result == SQLITE_DONE ? absl::OkStatus() : LastError();
}

absl::Status Database::RunScript(const std::string& sql) {
  const int result =
      sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr);
  return result == SQLITE_OK ? absl::OkStatus() : LastError();
}

absl::StatusOr<int64_t> Database::Number(const std::string& sql) {
  int64_t number = 0;
  RETURN_IF_ERROR(
      Run(sql, {}, [&](const Row& row) { number = row.Number(0); }));
  return number;
}

}  // namespace uiwire::service
