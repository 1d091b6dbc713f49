#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "service/tasks/validation.h"
#include "uiwire/v1/device.grpc.pb.h"

namespace uiwire {
namespace {

class DeviceService final : public v1::DeviceService::CallbackService {
 public:
  explicit DeviceService(const Backend& backend) : backend_(backend) {}

  grpc::ServerUnaryReactor* ListDevices(
      grpc::CallbackServerContext* context,
      const v1::ListDevicesRequest* request,
      v1::ListDevicesResponse* response) override {
    auto* reactor = new UnaryReactor(*context, *response);
    const absl::Status valid = RefuseUnknown(*request);
    reactor->done()(valid.ok() ? backend_.registry.List() : valid);
    return reactor;
  }

  grpc::ServerUnaryReactor* GetServiceInfo(
      grpc::CallbackServerContext* context,
      const v1::GetServiceInfoRequest* request,
      v1::GetServiceInfoResponse* response) override {
    auto* reactor = new UnaryReactor(*context, *response);
    // Off this thread, since checking the APKs reads 18 MB.
    disk_.Post([this, valid = RefuseUnknown(*request), done = reactor->done()] {
      if (!valid.ok()) return done(valid);
      v1::GetServiceInfoResponse info;
      info.set_version(UIWIRE_VERSION);
      info.set_default_driver(backend_.drivers.options().default_driver);
      info.set_apk_folder(
          ValidUtf8(backend_.drivers.options().apk_folder.string()));
      info.set_apk_problem(std::string(backend_.drivers.CheckApks().message()));
      done(info);
    });
    return reactor;
  }

 private:
  const Backend backend_;
  ThreadPool disk_{{.name = "disk"}};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDeviceService(const Backend& backend) {
  return std::make_unique<DeviceService>(backend);
}

}  // namespace uiwire
