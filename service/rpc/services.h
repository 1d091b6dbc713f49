#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "service/base/thread_pool.h"
#include "service/rpc/admission.h"
#include "service/farm/router.h"
#include "service/rpc/server.h"

namespace uiwire {

// What the handlers share.
struct Front : Backend {
  Reception& reception;
  Router router;
  size_t max_watch_backlog;
  ThreadPool& writes;  // Where watches start their writes.
};

// The gRPC services.
std::unique_ptr<grpc::Service> MakeUiService(const Front& front);
std::unique_ptr<grpc::Service> MakeDeviceService(const Front& front);
std::unique_ptr<grpc::Service> MakeTaskService(const Front& front);
std::unique_ptr<grpc::Service> MakeFileService(const Front& front);
std::unique_ptr<grpc::Service> MakeCommandService(const Front& front);

}  // namespace uiwire
