#include "service/base/node.h"
#include "service/base/text.h"
#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/device.grpc.pb.h"

namespace uiwire::service {
namespace {

class ServiceInfoHandler {
 public:
  explicit ServiceInfoHandler(AndroidDrivers& drivers) : drivers_(drivers) {}

  void Run(const v1::GetServiceInfoRequest&, const CallContextPtr& caller,
           Done<v1::GetServiceInfoResponse> done) {
    // Off the caller's thread, since checking the APKs reads 18 MB.
    disk_.Post([this, identity = caller->identity(), done = std::move(done)] {
      v1::GetServiceInfoResponse info;
      info.set_version(UIWIRE_VERSION);
      info.set_default_driver(drivers_.options().default_driver);
      info.set_apk_folder(ValidUtf8(drivers_.options().apk_folder.string()));
      info.set_apk_problem(std::string(drivers_.CheckApks().message()));
      info.set_node(NodeName());
      info.set_caller(identity->name);
      info.set_granted_risk(identity->risk);
      done(info);
    });
  }

 private:
  AndroidDrivers& drivers_;
  ThreadPool disk_{{.name = "disk"}};
};

class DeviceService final : public v1::DeviceService::CallbackService {
 public:
  explicit DeviceService(const Handlers& handlers)
      : handlers_(handlers), setup_(handlers.drivers) {}

  UNARY_METHOD(GetServiceInfo, setup_)
  UNARY_METHOD(ReadState, handlers_.engine)
  UNARY_METHOD(ListDevices, handlers_.engine.devices())
  UNARY_METHOD(GetDevice, handlers_.engine.devices())
  UNARY_METHOD(AcquireLease, handlers_.engine.devices())
  UNARY_METHOD(RenewLease, handlers_.engine.devices())
  UNARY_METHOD(ReleaseLease, handlers_.engine.devices())
  UNARY_METHOD(ListLeases, handlers_.engine.devices())
  FEED_METHOD(WatchDevices, handlers_.engine.devices())

 private:
  const Handlers handlers_;
  ServiceInfoHandler setup_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDeviceService(const Handlers& handlers) {
  return std::make_unique<DeviceService>(handlers);
}

}  // namespace uiwire::service
