#pragma once

#include <openssl/rand.h>

#include <string>

#include "absl/strings/escaping.h"
#include "client/cli/session.h"

namespace uiwire::cli {

// 256 bits that nobody can guess, as hex digits.
inline std::string NewSecret() {
  std::string bytes(32, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()),
                 bytes.size()) != 1)
    throw Failure(kOtherFailure, "the system gave no random bytes");
  return absl::BytesToHexString(bytes);
}

}  // namespace uiwire::cli
