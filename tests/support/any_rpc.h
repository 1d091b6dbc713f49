#pragma once

#include <grpcpp/channel.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"

namespace uiwire::service::test {

// Every RPC that the files in proto/ declare.
std::vector<const google::protobuf::MethodDescriptor*> AllRpcs();

// Sends one request, in text format, to an RPC of any shape. A first reply
// counts as success.
absl::Status CallAnyRpc(const std::shared_ptr<grpc::Channel>& channel,
                        const google::protobuf::MethodDescriptor& method,
                        const std::string& request);

// One exchange with a method for which we have no stub.
std::string RawCall(const std::shared_ptr<grpc::Channel>& channel,
                    const std::string& method, const std::string& request);

}  // namespace uiwire::service::test
