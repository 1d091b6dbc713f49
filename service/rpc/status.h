#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include "absl/status/status.h"

namespace uiwire::service {

// Converts `status`, and sets the trailer `uiwire-reason` if it is an error.
// The error is cut to fit gRPC's default of 8 KiB for all trailers.
grpc::Status ToGrpcStatus(const absl::Status& status, bool has_key,
                          grpc::ServerContextBase& context);

}  // namespace uiwire::service
