#pragma once

#include "adb/tracker.h"
#include "adb/transport.h"
#include "service/drivers/device_server.h"

namespace uiwire::service {

using AdbConnector =
    std::function<std::shared_ptr<DeviceConnection>(const adb::Transport&)>;

// An adb server's list, in neutral terms.
Listings ListingsOf(const adb::Endpoint& server, const adb::DeviceList& list,
                    const AdbConnector& connect);

}  // namespace uiwire::service
