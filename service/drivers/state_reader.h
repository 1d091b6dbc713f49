#pragma once

#include <set>

#include "absl/status/statusor.h"
#include "uiwire/v1/state.pb.h"

namespace uiwire::service {

class StateReader {
 public:
  static constexpr char kName[] = "state";

  virtual ~StateReader() = default;

  // A section that fails is one of the reply's problems, and costs no other.
  // Fails only if the device cannot be reached at all.
  virtual absl::StatusOr<v1::ReadStateResponse> Read(
      const std::set<int>& sections) = 0;
};

}  // namespace uiwire::service
