#pragma once

#include "service/base/call_context.h"
#include "service/base/feed.h"
#include "service/devices/registry.h"

namespace uiwire::service {

// Answers the calls that list, describe and watch devices and the service.
// Ownership: borrows the registry. Threads: any.
class DeviceHandler {
 public:
  using DeviceFeed = Feed<v1::WatchDevicesResponse>;
  // Gives the service's version, default driver and APKs. It may read the disk.
  using SetupReader = std::function<v1::GetServiceInfoResponse()>;
  // Fills in what the lease table knows of a device.
  using HolderReader = std::function<void(v1::DeviceInfo&)>;

  DeviceHandler(Registry& registry, SetupReader setup, HolderReader holders)
      : registry_(registry),
        setup_(std::move(setup)),
        holders_(std::move(holders)) {}

  void Run(const v1::GetServiceInfoRequest&, CallContextPtr caller,
           Done<v1::GetServiceInfoResponse> done);
  void Run(const v1::ListDevicesRequest&, CallContextPtr caller,
           Done<v1::ListDevicesResponse> done) const {
    done(List(*caller->identity()));
  }
  void Run(const v1::GetDeviceRequest& request, CallContextPtr caller,
           Done<v1::GetDeviceResponse> done);
  void Run(const v1::WatchDevicesRequest&, CallContextPtr caller,
           std::shared_ptr<DeviceFeed> feed);

  absl::StatusOr<v1::ListDevicesResponse> List(
      const Identity& viewer = *Anyone()) const;
  // Sends the watches whatever has changed since they were last sent anything.
  void PublishChanges();
  // Ends the watches, and refuses new ones.
  void CloseWatches();

 private:
  void PublishChangesLocked() REQUIRES_LOCK(mutex_);

  Registry& registry_;
  const SetupReader setup_;
  const HolderReader holders_;
  Mutex mutex_;
  std::vector<std::pair<IdentityPtr, std::shared_ptr<DeviceFeed>>> watches_
      ABSL_GUARDED_BY(mutex_);
  std::map<std::string, v1::DeviceInfo> published_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  ThreadPool disk_{{.name = "disk"}};
};

}  // namespace uiwire::service
