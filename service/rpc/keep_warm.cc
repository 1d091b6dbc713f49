#include "service/rpc/keep_warm.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <condition_variable>
#include <future>

#include "service/base/thread_pool.h"

namespace uiwire::service {

std::jthread KeepWarm([[maybe_unused]] grpc::Server& server) {
#if defined(GRPC_CPP_VERSION_MINOR) && GRPC_CPP_VERSION_MINOR >= 83
  return {};
#else
  return std::jthread(
      [channel = server.InProcessChannel({})](const std::stop_token& stop) {
        NameThisThread("keep-warm");
        grpc::GenericStub stub(channel);
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        while (!never.wait_for(lock, stop, 250ms,
                               [&] { return stop.stop_requested(); })) {
          grpc::ClientContext context;
          const grpc::Slice nothing;
          const grpc::ByteBuffer request(&nothing, 1);
          grpc::ByteBuffer response;
          const auto answered = std::make_shared<std::promise<void> >();
          stub.UnaryCall(
              &context, "/grpc.health.v1.Health/Check", {}, &request, &response,
              [answered](const grpc::Status&) { answered->set_value(); });
          answered->get_future().wait();
        }
      });
#endif
}

}  // namespace uiwire::service
