#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/device.grpc.pb.h"

namespace uiwire {
namespace {

class SetupDesk {
 public:
  explicit SetupDesk(AndroidDrivers& drivers) : drivers_(drivers) {}

  void Run(const v1::GetServiceInfoRequest&, const TaskPtr&,
           Done<v1::GetServiceInfoResponse> done) {
    // Off the caller's thread, since checking the APKs reads 18 MB.
    disk_.Post([this, done = std::move(done)] {
      v1::GetServiceInfoResponse info;
      info.set_version(UIWIRE_VERSION);
      info.set_default_driver(drivers_.options().default_driver);
      info.set_apk_folder(ValidUtf8(drivers_.options().apk_folder.string()));
      info.set_apk_problem(std::string(drivers_.CheckApks().message()));
      done(info);
    });
  }

 private:
  AndroidDrivers& drivers_;
  ThreadPool disk_{{.name = "disk"}};
};

class DeviceService final : public v1::DeviceService::CallbackService {
 public:
  explicit DeviceService(const Backend& backend)
      : engine_(backend.engine), setup_(backend.drivers) {}

  UNARY_METHOD(GetServiceInfo, setup_)
  UNARY_METHOD(ListDevices, engine_.devices())
  UNARY_METHOD(GetDevice, engine_.devices())
  UNARY_METHOD(AcquireLease, engine_.devices())
  UNARY_METHOD(RenewLease, engine_.devices())
  UNARY_METHOD(ReleaseLease, engine_.devices())
  UNARY_METHOD(ListLeases, engine_.devices())

  grpc::ServerWriteReactor<v1::WatchDevicesResponse>* WatchDevices(
      grpc::CallbackServerContext* context,
      const v1::WatchDevicesRequest* request) override {
    return new FeedReactor<v1::WatchDevicesResponse>(
        *context, engine_.devices(), *request,
        engine_.options().max_watch_backlog, writes_);
  }

 private:
  Engine& engine_;
  SetupDesk setup_;
  ThreadPool writes_{{.name = "device-watch"}};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDeviceService(const Backend& backend) {
  return std::make_unique<DeviceService>(backend);
}

}  // namespace uiwire
