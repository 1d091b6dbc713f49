// The gRPC services.
#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "service/rpc/server.h"

namespace uiwire {

std::unique_ptr<grpc::Service> MakeUiService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeDeviceService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeTaskService(const Backend& backend);

}  // namespace uiwire
