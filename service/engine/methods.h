#pragma once

#include <string>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "uiwire/v1/risk.pb.h"

namespace uiwire::service {

// What proto/ declares about the RPCs.

const std::vector<const google::protobuf::ServiceDescriptor*>& AllServices();

// The RPC that takes this type. No two share one.
const google::protobuf::MethodDescriptor& MethodOf(
    const google::protobuf::Descriptor& request);

// The class that this call needs.
v1::Risk RiskOf(const google::protobuf::MethodDescriptor& method,
                const google::protobuf::Message& request);

// Whether checking it is too much work for one of gRPC's threads: it is large,
// or has a regex to compile.
bool IsCostlyToCheck(const google::protobuf::Message& request);

// Empty if `message` has no such string field.
std::string StringField(const google::protobuf::Message& message,
                        const std::string& name);

}  // namespace uiwire::service
