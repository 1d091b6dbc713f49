#pragma once

#include <memory>
#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::service {

// SHA-256 of bytes that come in pieces.
class Sha256 {
 public:
  Sha256();

  void Add(absl::string_view bytes);

  // As lower-case hex digits. Call it once.
  std::string Finish();

 private:
  std::shared_ptr<void> context_;
};

std::string Sha256Hex(absl::string_view bytes);

}  // namespace uiwire::service
