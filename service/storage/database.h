#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct sqlite3;
struct sqlite3_stmt;

namespace uiwire::service {

// One SQLite connection. Errors are STORAGE_FAILED, with Cause::kPermanent if
// the file is damaged. Threads: one at a time.
class Database {
 public:
  // A string is bound as a blob.
  using Value = std::variant<int64_t, absl::string_view>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Number(int column) const;
    std::string Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  static absl::StatusOr<Database> Open(const std::string& path, bool read_only);

  // Runs one statement, with `values` for its question marks.
  absl::Status Run(const std::string& sql,
                   std::initializer_list<Value> values = {},
                   const std::function<void(const Row&)>& on_row = nullptr);
  absl::Status RunScript(const std::string& sql);
  absl::StatusOr<int64_t> Number(const std::string& sql);

 private:
  explicit Database(sqlite3* connection);
  absl::Status LastError() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace uiwire::service
