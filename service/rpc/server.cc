#include "service/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "adb/socket.h"
#include "health.pb.h"
#include "service/rpc/keep_warm.h"
#include "service/rpc/services.h"

namespace uiwire {
namespace {

// Room for the largest saved dump in UTF-16, so that one over the limit gets
// our own error and not gRPC's.
constexpr int kLargestRequest = 48 << 20;

// gRPC would remove a live server's socket file and take its place.
bool IsUnixSocketInUse(absl::string_view listen) {
  if (!absl::ConsumePrefix(&listen, "unix:")) return false;
  absl::ConsumePrefix(&listen, "//");
  return adb::Socket::Connect({.path = std::string(listen)}, nullptr,
                              Now() + 1s)
      .ok();
}

class GrpcServer final : public RpcServer {
 public:
  explicit GrpcServer(const Backend& backend) {
    services_.push_back(MakeUiService(backend));
    services_.push_back(MakeDeviceService(backend));
    services_.push_back(MakeTaskService(backend));
  }

  ~GrpcServer() override {
    warmer_ = {};
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + 1s);
  }

  absl::Status Listen(const std::string& listen) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::health::v1::HealthCheckRequest::descriptor();  // So that it is
                                                         // linked.
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(listen, grpc::InsecureServerCredentials(), &port);
    // Otherwise a second service silently shares the port, and the phones.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kLargestRequest);
    for (const auto& service : services_)
      builder.RegisterService(service.get());
    if (!IsUnixSocketInUse(listen)) server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot listen on ", listen,
                       ": it is in use, or is not HOST:PORT or unix:PATH. "
                       "Choose another with --listen."));
    }
    for (const char* name : {"uiwire.v1.UiService", "uiwire.v1.DeviceService",
                             "uiwire.v1.TaskService"}) {
      server_->GetHealthCheckService()->SetServingStatus(name, true);
    }
    address_ = absl::EndsWith(listen, ":0")
                   ? absl::StrCat(absl::StripSuffix(listen, "0"), port)
                   : listen;
    warmer_ = KeepWarm(*server_);
    return absl::OkStatus();
  }

  const std::string& address() const override { return address_; }

 private:
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::jthread warmer_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(
    const std::string& listen, const Backend& backend) {
  auto server = std::make_unique<GrpcServer>(backend);
  RETURN_IF_ERROR(server->Listen(listen));
  return server;
}

}  // namespace uiwire
