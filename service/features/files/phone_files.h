#pragma once

#include <functional>
#include <optional>

#include "service/drivers/files.h"
#include "service/features/files/roots.h"
#include "uiwire/v1/file.pb.h"

namespace uiwire::service {

// A path that has been checked, with its links below its root followed.
struct PhonePath : DevicePath {
  std::optional<FileStat> stat;  // Empty if nothing is there.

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

  PhoneFiles(Files& device, const Roots& roots)
      : device_(device), roots_(roots) {}

  Files& device() const { return device_; }

  // FORBIDDEN if a symbolic link leads out of the roots.
  absl::StatusOr<PhonePath> Find(const RootedPath& place);

  // In order of path, without following links. Counts in `unreadable` the
  // folders below that cannot be read.
  absl::StatusOr<std::vector<PhonePath>> List(const PhonePath& folder,
                                              bool recursive, int& unreadable);

  // Gives `take` each piece, until it returns false.
  absl::Status Read(const PhonePath& file, const PieceSink& take);

  // TOO_LARGE past kLargestInMemory.
  absl::StatusOr<std::string> ReadWhole(const PhonePath& file);

 private:
  absl::StatusOr<RootedPath> Follow(const std::string& link,
                                    const std::string& shown);

  Files& device_;
  const Roots& roots_;
};

}  // namespace uiwire::service
