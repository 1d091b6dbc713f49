#pragma once

#include <grpcpp/channel.h>

#include <memory>
#include <optional>
#include <string>
#include "service/farm/live_tls.h"

namespace uiwire::service {

// To etcd or another node, in plain text without `tls`. It notices a peer that
// has gone silent within about ten seconds, and one that is back within one.
std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const std::optional<LiveTls>& tls);

}  // namespace uiwire::service
