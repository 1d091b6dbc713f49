#pragma once

#include <grpcpp/impl/service_type.h>

#include "service/base/timer.h"
#include "service/farm/router.h"
#include "service/rpc/admission.h"

namespace uiwire::service {

// What the gRPC handlers use.
struct Handlers {
  Admission& admission;
  Router router;
  size_t max_watch_backlog;
  ThreadPool& writes;  // Where streams start their writes.
  Timer& timer;        // For those that are put off.
};

// The gRPC services, with a handler for each row of rpc_table.h.
std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Handlers& with);

}  // namespace uiwire::service
