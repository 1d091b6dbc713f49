#include "tests/support/any_rpc.h"

#include <grpcpp/generic/generic_stub.h>

#include <filesystem>
#include <future>

#include "google/protobuf/text_format.h"
#include "tests/support/rig.h"

namespace uiwire::service::test {

std::vector<const google::protobuf::MethodDescriptor*> AllRpcs() {
  std::vector<const google::protobuf::MethodDescriptor*> methods;
  for (const auto& entry : std::filesystem::directory_iterator(
           UIWIRE_SOURCE_DIR "/proto/uiwire/v1")) {
    const auto* file =
        google::protobuf::DescriptorPool::generated_pool()->FindFileByName(
            "uiwire/v1/" + entry.path().filename().string());
    if (file == nullptr)
      throw std::runtime_error(entry.path().string() + " is not linked in");
    for (int s = 0; s < file->service_count(); ++s) {
      for (int m = 0; m < file->service(s)->method_count(); ++m)
        methods.push_back(file->service(s)->method(m));
    }
  }
  return methods;
}

absl::Status CallAnyRpc(const std::shared_ptr<grpc::Channel>& channel,
                        const google::protobuf::MethodDescriptor& method,
                        const std::string& request) {
  const std::unique_ptr<google::protobuf::Message> message(
      google::protobuf::MessageFactory::generated_factory()
          ->GetPrototype(method.input_type())
          ->New());
  if (!google::protobuf::TextFormat::ParseFromString(request, message.get()))
    throw std::invalid_argument("bad text format: " + request);
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  const auto went_well = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto call = grpc::GenericStub(channel).PrepareCall(
      &context,
      absl::StrCat("/", method.service()->full_name(), "/", method.name()),
      &queue);
  call->StartCall(&queue);
  went_well();
  const grpc::Slice bytes(message->SerializeAsString());
  call->WriteLast(grpc::ByteBuffer(&bytes, 1), {}, &queue);
  went_well();
  grpc::ByteBuffer reply;
  call->Read(&reply, &queue);
  const bool answered = went_well();
  if (answered) context.TryCancel();
  grpc::Status status;
  call->Finish(&status, &queue);
  went_well();
  return answered ? absl::OkStatus() : FromGrpc(status);
}

std::string RawCall(const std::shared_ptr<grpc::Channel>& channel,
                    const std::string& method, const std::string& request) {
  grpc::ClientContext context;
  const grpc::Slice slice(request);
  const grpc::ByteBuffer sent(&slice, 1);
  grpc::ByteBuffer received;
  const auto ended = std::make_shared<std::promise<grpc::Status>>();
  grpc::GenericStub(channel).UnaryCall(
      &context, method, {}, &sent, &received,
      [ended](grpc::Status status) { ended->set_value(status); });
  const grpc::Status status = ended->get_future().get();
  grpc::Slice bytes;
  if (!status.ok() || !received.DumpToSingleSlice(&bytes).ok())
    return status.error_message();
  return {bytes.begin(), bytes.end()};
}

}  // namespace uiwire::service::test
