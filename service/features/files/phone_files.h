#pragma once

#include <functional>
#include <optional>

#include "adb/sync.h"
#include "service/calls/shell_call.h"
#include "service/features/files/roots.h"
#include "uiwire/v1/file.pb.h"

namespace uiwire::service {

// A path that has been checked, with its links followed.
struct PhonePath {
  std::string path;                   // Has no link below its root.
  std::string shown;                  // As the caller gave it.
  std::optional<adb::FileStat> stat;  // Empty if nothing is there.

  // These fail with the cause if it is not one.
  absl::Status RequireFile() const;
  absl::Status RequireFolder() const;

  // It must exist.
  v1::FileInfo Info() const;
};

// The files of one phone, inside the roots. Errors are in callers' terms.
// Ownership: borrows its arguments. Threads: one at a time.
class PhoneFiles {
 public:
  static constexpr size_t kLargestInMemory = 16 << 20;

  PhoneFiles(const ShellSession& shell, const Roots& roots)
      : shell_(shell), roots_(roots) {}

  const ShellSession& shell() const { return shell_; }

  // FORBIDDEN if a symbolic link leads out of the roots.
  absl::StatusOr<PhonePath> Find(const RootedPath& place);

  absl::StatusOr<std::optional<adb::FileStat>> Stat(const std::string& path);

  // In order of path, without following links. Counts in `unreadable` the
  // folders below that cannot be read.
  absl::StatusOr<std::vector<PhonePath>> List(const PhonePath& folder,
                                              bool recursive, int& unreadable);

  // Gives `take` each piece, until it returns false.
  absl::Status Read(const PhonePath& file,
                    const std::function<bool(absl::string_view)>& take);

  // TOO_LARGE past kLargestInMemory.
  absl::StatusOr<std::string> ReadWhole(const PhonePath& file);

  // Runs `use` on the sync stream. `path` is for its error.
  absl::Status WithSync(const std::string& path,
                        const std::function<absl::Status(adb::Sync&)>& use);

 private:
  absl::StatusOr<RootedPath> Follow(const std::string& link,
                                    const std::string& shown);

  const ShellSession& shell_;
  const Roots& roots_;
  std::optional<adb::Sync> sync_;
};

// The error for what a phone said about a file.
absl::Status FileRefused(absl::string_view path, absl::string_view words);

}  // namespace uiwire::service
