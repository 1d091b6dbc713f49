#pragma once

#include <functional>
#include <optional>

#include "adb/sync.h"
#include "service/calls/shell_session.h"
#include "service/features/files/roots.h"
#include "uiwire/v1/file.pb.h"

namespace uiwire::ops {

// A path that has been checked, with its links followed.
struct Found {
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

  PhoneFiles(const Link& link, const Roots& roots)
      : link_(link), roots_(roots) {}

  const Link& link() const { return link_; }

  // FORBIDDEN if a symbolic link leads out of the roots.
  absl::StatusOr<Found> Find(const Place& place);

  absl::StatusOr<std::optional<adb::FileStat>> Stat(const std::string& path);

  // In order of path, without following links. Counts in `unreadable` the
  // folders below that cannot be read.
  absl::StatusOr<std::vector<Found>> List(const Found& folder, bool recursive,
                                          int& unreadable);

  // Gives `take` each piece, until it returns false.
  absl::Status Read(const Found& file,
                    const std::function<bool(absl::string_view)>& take);

  // TOO_LARGE past kLargestInMemory.
  absl::StatusOr<std::string> ReadWhole(const Found& file);

  // Runs `use` on the sync stream. `path` is for its error.
  absl::Status WithSync(const std::string& path,
                        const std::function<absl::Status(adb::Sync&)>& use);

 private:
  absl::StatusOr<Place> Follow(const std::string& link,
                               const std::string& shown);

  const Link& link_;
  const Roots& roots_;
  std::optional<adb::Sync> sync_;
};

// The error for what a phone said about a file.
absl::Status FileRefused(absl::string_view path, absl::string_view words);

}  // namespace uiwire::ops
