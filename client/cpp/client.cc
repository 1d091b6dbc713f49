#include "uiwire/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <cstdlib>

namespace uiwire {

std::string DefaultAddress() {
  const char* address = std::getenv("UIWIRE_ADDRESS");
  return address != nullptr && *address != '\0' ? address : "127.0.0.1:50051";
}

std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  // Each request's `max_reply_bytes` is the limit.
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC would wait up to two minutes to notice a service that has restarted.
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                   arguments);
}

std::optional<v1::ErrorDetail> GetErrorDetail(const grpc::Status& status) {
  v1::StatusDetails envelope;
  if (!envelope.ParseFromString(status.error_details())) return std::nullopt;
  for (const auto& packed : envelope.details()) {
    if (v1::ErrorDetail detail; packed.UnpackTo(&detail)) return detail;
  }
  return std::nullopt;
}

grpc::Status WaitFor(
    v1::UiService::StubInterface& ui, grpc::ClientContext* context,
    const v1::WaitForRequest& request, v1::WaitResult* result,
    const std::function<void(const v1::WaitProgress&)>& on_progress) {
  const auto stream = ui.WaitFor(context, request);
  for (v1::WaitForResponse message; stream->Read(&message);) {
    if (message.has_result()) *result = message.result();
    if (message.has_progress() && on_progress) on_progress(message.progress());
  }
  return stream->Finish();
}

}  // namespace uiwire
