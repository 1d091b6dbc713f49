// The gRPC services. Each borrows what it is given.
#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "service/devices/registry.h"
#include "service/tasks/engine.h"

namespace uiwire {

std::unique_ptr<grpc::Service> MakeUiService(Engine& engine);
std::unique_ptr<grpc::Service> MakeDeviceService(Registry& registry);

}  // namespace uiwire
