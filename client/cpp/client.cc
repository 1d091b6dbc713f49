#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "uiwire/client.h"

namespace uiwire {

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
