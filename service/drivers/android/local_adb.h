#pragma once

#include "adb/endpoint.h"

namespace uiwire::service {

// Runs `adb start-server` if `server` is on this host, is not running, and
// `adb` is on PATH. Failure is logged: the service runs on without it.
void StartLocalAdbServer(const adb::Endpoint& server);

}  // namespace uiwire::service
