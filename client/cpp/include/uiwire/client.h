// What the generated stubs lack. Make calls with the stubs themselves:
//
//   auto ui = uiwire::v1::UiService::NewStub(uiwire::Connect().value());
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "uiwire/v1/device.grpc.pb.h"
#include "uiwire/v1/error.pb.h"
#include "uiwire/v1/task.grpc.pb.h"
#include "uiwire/v1/ui.grpc.pb.h"

namespace uiwire {

// UIWIRE_ADDRESS, or else 127.0.0.1:50051.
std::string DefaultAddress();

// What to present to the service. All of it is optional.
struct Credentials {
  std::string token;  // UIWIRE_TOKEN
  std::string
      token_file;  // UIWIRE_TOKEN_FILE: holds the token, if that is empty.
  std::string
      ca_file;  // UIWIRE_TLS_CA: trusted in place of the system's roots.
  std::string cert_file;  // UIWIRE_TLS_CERT: for mutual TLS, with `key_file`.
  std::string key_file;   // UIWIRE_TLS_KEY

  // UIWIRE_TLS, 1 or 0. Unset means TLS if any of the three files above is
  // named, or if a token would otherwise leave this host in the clear.
  std::optional<bool> tls;

  static Credentials FromEnvironment();
};

// A channel to HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH. It
// connects on the first call, so the only errors are those of the address and
// the credentials.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(
    const std::string& address = DefaultAddress(),
    const Credentials& credentials = Credentials::FromEnvironment());

// The detail of a failed call. Empty when the failure did not come from the
// service, as when it cannot be reached.
std::optional<v1::ErrorDetail> GetErrorDetail(const grpc::Status& status);

// Follows a wait to its end, calling `on_progress`, which may be null, on this
// thread. `context->TryCancel()` stops it.
grpc::Status WaitFor(
    v1::UiService::StubInterface& ui, grpc::ClientContext* context,
    const v1::WaitForRequest& request, v1::WaitResult* result,
    const std::function<void(const v1::WaitProgress&)>& on_progress = nullptr);

// An error if a Dump or Find reply is `malformed`, since its zero nodes say
// nothing about the screen.
template <typename Response>
grpc::Status RequireWhole(const Response& response) {
  if (!response.malformed()) return grpc::Status::OK;
  return {grpc::StatusCode::DATA_LOSS,
          "the device's dump was cut off, so nothing was read"};
}

}  // namespace uiwire
