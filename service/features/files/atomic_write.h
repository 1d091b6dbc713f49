#pragma once

#include <functional>

#include "service/features/files/phone_files.h"

namespace uiwire::service {

struct Replacement {
  // Gives the next bytes, and then none.
  std::function<absl::StatusOr<std::string>()> next_piece;
  // The SHA-256 that the old file must have; empty if there must be none.
  std::optional<std::string> if_sha256;
  // What the new one must have, if not empty.
  std::string sha256;
};

struct Written {
  v1::FileInfo file;
  std::string sha256;
};

// Writes a temporary file beside `target`, and renames it unless `target` has
// changed since it was found. The phone itself removes that file if the link
// drops or the service dies. `renaming` is shared by all writers to the phone.
absl::StatusOr<Written> WriteAtomically(PhoneFiles& files,
                                        const PhonePath& target,
                                        const Replacement& replacement,
                                        std::timed_mutex& renaming);

}  // namespace uiwire::service
