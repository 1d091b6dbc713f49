#pragma once

#include <functional>

#include "service/calls/session.h"
#include "service/features/files/phone_files.h"

namespace uiwire::service {

struct Replacement {
  PieceSource next_piece;
  // The SHA-256 that the old file must have; empty if there must be none.
  std::optional<std::string> if_sha256;
  // What the new one must have, if not empty.
  std::string sha256;
  bool wants_hash = true;  // If not, a large file's may be left empty.
};

struct Written {
  v1::FileInfo file;
  std::string sha256;
};

// Replaces `target` in one step, unless it has changed since it was found, and
// reads the result back.
absl::StatusOr<Written> WriteAtomically(const Session& session,
                                        PhoneFiles& files,
                                        const PhonePath& target,
                                        const Replacement& replacement);

}  // namespace uiwire::service
