#include "service/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <atomic>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "adb/socket.h"
#include "health.pb.h"
#include "service/engine/methods.h"
#include "service/farm/live_tls.h"
#include "service/rpc/keep_warm.h"
#include "service/rpc/services.h"
#include "service/rpc/status_pages.h"

namespace uiwire::service {
namespace {

// Room for the largest saved dump in UTF-16, so that one over the limit gets
// our own error and not gRPC's.
constexpr int kLargestRequest = 48 << 20;
constexpr size_t kRoomForConnections = size_t{768} << 20;

// gRPC would remove a live server's socket file and take its place.
bool IsUnixSocketInUse(absl::string_view listen) {
  if (!absl::ConsumePrefix(&listen, "unix:")) return false;
  absl::ConsumePrefix(&listen, "//");
  return adb::Socket::Connect({.path = std::string(listen)}, nullptr,
                              adb::After(1s))
      .ok();
}

// A client that vanishes without closing is noticed within twice `interval`.
void SetKeepalive(grpc::ServerBuilder& builder, Duration interval) {
  const int millis = std::min<int64_t>(ToMillis(interval), INT_MAX);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, millis);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, millis);
  builder.AddChannelArgument("grpc.http2.ping_timeout_ms",
                             millis);  // The same, in newer gRPC.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Clients may ping too, as often as this.
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
}

class GrpcServer final : public RpcServer {
 public:
  GrpcServer(const ServerOptions& options, const Backend& backend)
      : options_(options),
        backend_(backend),
        farm_(options.farm.etcd.empty()
                  ? nullptr
                  : std::make_unique<Farm>(options.farm, backend.engine,
                                           backend.registry)),
        authenticator_(options.token_file, !options.tls.authority.path.empty(),
                       farm_ ? &farm_->membership : nullptr),
        admission_(authenticator_, backend.metrics, options.max_open_calls,
                   options.max_request_bytes, options.max_unsent_bytes,
                   backend.registry.clock()) {
    if (!options.tls.certificate.path.empty()) tls_.emplace(options.tls);
    services_ =
        MakeServices({admission_, Router(backend.engine, farm_.get()),
                      options.max_watch_backlog, writes_, write_timer_});
  }

  ~GrpcServer() override {
    if (farm_)
      farm_->forwarder.open_calls().Drain(drain_by_ -
                                          backend_.registry.clock().Now());
    pages_ = nullptr;
    warmer_ = {};
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + 1s);
  }

  absl::Status Start() {
    if (const absl::Status loaded = authenticator_.Reload().status();
        !loaded.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--tokens: ", loaded.message()));
    }
    if (!options_.http_listen.empty()) {
      ASSIGN_OR_RETURN(
          pages_,
          StatusPages::Start(options_.http_listen,
                             {.metrics = [this] { return RenderMetrics(); },
                              .readiness = [this] { return Readiness(); }}));
      LogInfo("metrics are served", {{"address", pages_->address()}});
    }
    RETURN_IF_ERROR(Listen(options_.listen));
    if (farm_) {
      farm_->leases.Start();
      farm_->membership.Join(address_,
                             [this] { return farm_->phones.ToPublish(); });
    }
    phase_ = Phase::kServing;
    Refresh();
    return absl::OkStatus();
  }

  const std::string& address() const override { return address_; }

  void Refresh() override {
    if (!options_.token_file.empty()) ReloadTokens();
    if (tls_) tls_->Reload();
    if (farm_) farm_->membership.ReloadTls();
    const bool ready = Readiness().ok();
    if (std::exchange(reported_ready_, ready) == ready) return;
    grpc::HealthCheckServiceInterface& health =
        *server_->GetHealthCheckService();
    health.SetServingStatus("", ready);
    for (const auto* service : AllServices())
      health.SetServingStatus(std::string(service->full_name()), ready);
  }

  void BeginDrain(Instant deadline) override {
    phase_ = Phase::kDraining;
    drain_by_ = deadline;
    Refresh();
    if (farm_ == nullptr) return;
    // First, since giving back a part of a lease is a forwarded call.
    farm_->leases.Close();
    farm_->forwarder.open_calls().Close();
  }

 private:
  enum class Phase { kStarting, kServing, kDraining };

  absl::Status Listen(const std::string& listen) {
    grpc::EnableDefaultHealthCheckService(true);
    // So that it is linked, for reflection to describe.
    grpc::health::v1::HealthCheckRequest::descriptor();
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(
        listen,
        tls_ ? tls_->ServerCredentials() : grpc::InsecureServerCredentials(),
        &port);
    // Otherwise a second service silently shares the port, and the phones.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kLargestRequest);
    // Otherwise gRPC reads a fast upload 8 KiB at a time.
    builder.AddChannelArgument(GRPC_ARG_TCP_MIN_READ_CHUNK_SIZE, 64 << 10);
    // gRPC reads a request whole before Admission can refuse it.
    builder.SetResourceQuota(grpc::ResourceQuota().Resize(
        options_.max_request_bytes + kRoomForConnections));
    // A forwarded call's header lists every device that its caller is granted.
    if (farm_)
      builder.AddChannelArgument(GRPC_ARG_MAX_METADATA_SIZE, 256 << 10);
    SetKeepalive(builder, options_.keepalive);
    for (const auto& service : services_)
      builder.RegisterService(service.get());
    if (!IsUnixSocketInUse(listen)) server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot listen on ", listen,
                       ": it is in use, or is not HOST:PORT or unix:PATH. "
                       "Choose another with --listen."));
    }
    address_ = absl::EndsWith(listen, ":0")
                   ? absl::StrCat(absl::StripSuffix(listen, "0"), port)
                   : listen;
    warmer_ = KeepWarm(*server_);
    return absl::OkStatus();
  }

  absl::Status Readiness() const {
    if (phase_ != Phase::kServing)
      return absl::UnavailableError(
          phase_ == Phase::kStarting ? "starting" : "shutting down");
    RETURN_IF_ERROR(backend_.engine.CheckState());
    if (farm_ && !farm_->membership.registered())
      return absl::UnavailableError("not registered in etcd");
    return backend_.registry.Usable();
  }

  std::string RenderMetrics() const {
    if (farm_)
      backend_.metrics.SawFarm(farm_->membership.registered(),
                               farm_->fan_out.Nodes().size());
    const std::vector<std::string> servers = backend_.registry.AdbServers();
    v1::ListDevicesResponse all_down;
    all_down.mutable_unreachable_adb_servers()->Add(servers.begin(),
                                                    servers.end());
    return backend_.metrics.Render(
        backend_.engine.devices().List().value_or(all_down), servers);
  }

  void ReloadTokens() {
    const absl::StatusOr<bool> changed = authenticator_.Reload();
    backend_.metrics.TokensLoaded(changed.ok());
    if (std::exchange(token_problem_, changed.status()) != changed.status() &&
        !changed.ok()) {
      LogWarning("the token file is ignored, and the last good one stays",
                 {{"cause", std::string(token_problem_.message())}});
    }
    if (!changed.value_or(false)) return;
    admission_.Recheck();
    LogInfo("the token file was reloaded");
  }

  const ServerOptions options_;
  const Backend backend_;
  const std::unique_ptr<Farm> farm_;
  std::optional<LiveTls> tls_;
  Instant drain_by_;
  Authenticator authenticator_;
  Admission admission_;
  absl::Status token_problem_;
  std::atomic<Phase> phase_ = Phase::kStarting;
  std::optional<bool> reported_ready_;
  ThreadPool writes_{{.name = "watch", .threads = 2}};
  Timer write_timer_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<StatusPages> pages_;
  std::jthread warmer_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(
    const ServerOptions& options, const Backend& backend) {
  auto server = std::make_unique<GrpcServer>(options, backend);
  RETURN_IF_ERROR(server->Start());
  return server;
}

}  // namespace uiwire::service
