#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "service/tasks/validation.h"
#include "uiwire/v1/device.grpc.pb.h"

namespace uiwire {
namespace {

class DeviceService final : public v1::DeviceService::CallbackService {
 public:
  explicit DeviceService(Registry& registry) : registry_(registry) {}

  grpc::ServerUnaryReactor* ListDevices(
      grpc::CallbackServerContext* context,
      const v1::ListDevicesRequest* request,
      v1::ListDevicesResponse* response) override {
    auto* reactor = new UnaryReactor(*context, *response);
    const absl::Status valid = RefuseUnknown(*request);
    reactor->done()(valid.ok() ? registry_.List() : valid);
    return reactor;
  }

 private:
  Registry& registry_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDeviceService(Registry& registry) {
  return std::make_unique<DeviceService>(registry);
}

}  // namespace uiwire
