#include "service/farm/channel.h"

#include <grpcpp/grpcpp.h>

namespace uiwire::service {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const std::optional<LiveTls>& tls) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_TCP_MIN_READ_CHUNK_SIZE, 64 << 10);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS,
                   6000);  // etcd allows no less than 5 s.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 4000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 4000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
                   4000);  // In truth, the time allowed to connect.
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Or a restarted node's new channel would inherit the old one's failure.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      address,
      tls ? tls->ChannelCredentials() : grpc::InsecureChannelCredentials(),
      arguments);
}

}  // namespace uiwire::service
