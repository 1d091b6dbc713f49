#pragma once

#include <grpcpp/server.h>

#include <thread>

namespace uiwire::service {

// In old gRPC, the callback threads sleep for 100 ms whenever a second passes
// without traffic, and a call that arrives then waits. A trivial call in
// process every 250 ms keeps them awake. With a newer gRPC this does nothing.
// Destroy the result before shutting `server` down.
std::jthread KeepWarm(grpc::Server& server);

}  // namespace uiwire::service
