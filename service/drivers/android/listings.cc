#include "service/drivers/android/listings.h"

#include "absl/container/flat_hash_map.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

v1::DeviceState StateOf(absl::string_view state) {
  if (state == "device") return v1::DEVICE_STATE_ONLINE;
  if (state == "unauthorized") return v1::DEVICE_STATE_UNAUTHORIZED;
  if (state == "no permissions") return v1::DEVICE_STATE_NO_PERMISSION;
  return v1::DEVICE_STATE_OFFLINE;
}

// adb would open a shell on these, but Android is not running.
bool IsOutsideAndroid(absl::string_view state) {
  return state == "recovery" || state == "bootloader" || state == "sideload" ||
         state == "rescue";
}

}  // namespace

Listings ListingsOf(const adb::Endpoint& server, const adb::DeviceList& list,
                    const AdbConnector& connect) {
  RETURN_IF_ERROR(list.status());
  absl::flat_hash_map<std::string, int> twins;
  for (const adb::ListedDevice& device : *list) ++twins[device.serial];
  std::vector<Listing> listings;
  for (const adb::ListedDevice& device : *list) {
    const bool has_twin = twins[device.serial] > 1;
    const adb::Transport transport = {server, device.serial,
                                      has_twin ? device.transport_id : 0};
    const std::string serial = ValidUtf8(device.serial);
    listings.push_back(
        {serial,
         absl::StrCat(serial, has_twin ? absl::StrCat("#", transport.id) : "",
                      "@", server.ToString()),
         StateOf(device.state), ValidUtf8(device.state),
         ValidUtf8(device.model),
         IsOutsideAndroid(device.state)
             ? "Boot it into Android with `adb reboot`."
             : "",
         has_twin, device.transport_id, std::bind_front(connect, transport)});
  }
  return listings;
}

}  // namespace uiwire::service
