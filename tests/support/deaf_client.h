#pragma once

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <deque>
#include <string>

#include "google/protobuf/message.h"

namespace uiwire::service::test {

// A connection of its own, and so another caller if `address` is TCP.
inline std::shared_ptr<grpc::Channel> NewConnection(
    const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Or gRPC would widen its window, and read ahead for the application.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                   arguments);
}

// Makes calls, and reads no reply until it is destroyed.
class DeafClient {
 public:
  explicit DeafClient(const std::string& address)
      : stub_(NewConnection(address)) {}
  ~DeafClient() {
    for (grpc::ClientContext& context : contexts_) context.TryCancel();
    calls_.clear();
    contexts_.clear();
  }

  // `method` is as in /uiwire.v1.UiService/Dump.
  void Call(const std::string& method,
            const google::protobuf::Message& request) {
    auto& call = calls_.emplace_back(
        stub_.PrepareCall(&contexts_.emplace_back(), method, &queue_));
    void* tag = nullptr;
    bool ok = false;
    call->StartCall(this);
    queue_.Next(&tag, &ok);
    const grpc::Slice bytes(request.SerializeAsString());
    call->WriteLast(grpc::ByteBuffer(&bytes, 1), {}, this);
    queue_.Next(&tag, &ok);
  }

 private:
  grpc::GenericStub stub_;
  grpc::CompletionQueue queue_;
  std::deque<grpc::ClientContext> contexts_;
  std::deque<std::unique_ptr<grpc::GenericClientAsyncReaderWriter>> calls_;
};

}  // namespace uiwire::service::test
