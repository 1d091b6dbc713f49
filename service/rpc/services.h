#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "service/base/thread_pool.h"
#include "service/farm/router.h"
#include "service/rpc/admission.h"
#include "service/rpc/server.h"

namespace uiwire::service {

// What the handlers share.
struct Handlers : Backend {
  Admission& admission;
  Router router;
  size_t max_watch_backlog;
  ThreadPool& writes;  // Where watches start their writes.
};

// The gRPC services.
std::unique_ptr<grpc::Service> MakeUiService(const Handlers& handlers);
std::unique_ptr<grpc::Service> MakeDeviceService(const Handlers& handlers);
std::unique_ptr<grpc::Service> MakeTaskService(const Handlers& handlers);
std::unique_ptr<grpc::Service> MakeFileService(const Handlers& handlers);
std::unique_ptr<grpc::Service> MakeCommandService(const Handlers& handlers);

}  // namespace uiwire::service
