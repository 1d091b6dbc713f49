#include <grpcpp/grpcpp.h>
#include <grpcpp/support/client_interceptor.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/address.h"
#include "uiwire/client.h"

namespace uiwire {
namespace {

namespace hooks = grpc::experimental;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Leaves `contents` alone if `path` is empty.
absl::Status ReadCredential(const char* what, const std::string& path,
                            std::string& contents) {
  if (path.empty()) return absl::OkStatus();
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  contents = bytes.str();
  if (!contents.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the ", what, " file ", path, " is missing, unreadable or empty"));
}

// gRPC's call credentials would not go over a plain connection, even on
// loopback.
class BearerToken final : public hooks::Interceptor,
                          public hooks::ClientInterceptorFactoryInterface {
 public:
  explicit BearerToken(std::string token) : token_(std::move(token)) {}

  hooks::Interceptor* CreateClientInterceptor(hooks::ClientRpcInfo*) override {
    return new BearerToken(token_);
  }

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            hooks::InterceptionHookPoints::PRE_SEND_INITIAL_METADATA)) {
      batch->GetSendInitialMetadata()->emplace("authorization",
                                               "Bearer " + token_);
    }
    batch->Proceed();
  }

 private:
  const std::string token_;
};

// gRPC has no thread of its own for sockets, and a call that fails at once
// lends it none. So a channel that is down would take a step towards connecting
// only every 5 s.
class Reconnector final : public hooks::ClientInterceptorFactoryInterface {
 public:
  hooks::Interceptor* CreateClientInterceptor(
      hooks::ClientRpcInfo* call) override {
    if (call->channel()->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE) {
      using Clock = std::chrono::system_clock;
      const Clock::time_point now = Clock::now();
      call->channel()->WaitForConnected(
          now + std::min<Clock::duration>(
                    std::chrono::milliseconds(250),
                    (call->client_context()->deadline() - now) / 2));
    }
    return nullptr;
  }
};

absl::StatusOr<bool> UsesTls(const Address& address,
                             const Credentials& credentials, bool has_token) {
  if (address.tls == true && credentials.tls == false)
    return absl::InvalidArgumentError(
        "the address starts with https://, but UIWIRE_TLS=0 turns TLS off");
  const char* need =
      credentials.tls == true        ? "UIWIRE_TLS=1 or --tls asks for it"
      : credentials.tls == false     ? nullptr
      : !credentials.ca_file.empty() ? "UIWIRE_TLS_CA or --tls-ca names a CA"
      : !credentials.cert_file.empty()
          ? "UIWIRE_TLS_CERT or --tls-cert names a certificate"
      : has_token && !address.is_on_this_host
          ? "the token would leave this host in the clear; use https://, or "
            "allow that with UIWIRE_TLS=0"
          : nullptr;
  if (address.tls == false && need != nullptr)
    return absl::InvalidArgumentError(absl::StrCat(
        "the address starts with http://, which has no TLS, but ", need));
  return address.tls.value_or(need != nullptr);
}

absl::StatusOr<grpc::ChannelArguments> ArgumentsFor(const Address& address) {
  const std::string keepalive = Environment("UIWIRE_KEEPALIVE");
  int seconds = 20;
  if (!keepalive.empty() &&
      (!absl::SimpleAtoi(keepalive, &seconds) || seconds < 1 || seconds > 3600))
    return absl::InvalidArgumentError(
        "UIWIRE_KEEPALIVE is a whole number of seconds, from 1 to 3600");
  grpc::ChannelArguments arguments;
  // Each request's `max_reply_bytes` is the limit.
  arguments.SetMaxReceiveMessageSize(-1);
  // Otherwise gRPC reads a large reply 8 KiB at a time.
  arguments.SetInt(GRPC_ARG_TCP_MIN_READ_CHUNK_SIZE, 64 << 10);
  if (address.is_on_this_host) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The last, despite its name, is how long an attempt to connect may take.
  for (const char* name :
       {GRPC_ARG_KEEPALIVE_TIME_MS, GRPC_ARG_MIN_RECONNECT_BACKOFF_MS})
    arguments.SetInt(name, 1000 * seconds);
  // While the caller is not reading, gRPC looks for a ping's answer only every
  // 5 s.
  for (const char* name :
       {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, "grpc.http2.ping_timeout_ms"})
    arguments.SetInt(name, 1000 * std::max(seconds, 7));
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // gRPC would wait up to two minutes to notice a service that has restarted.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  return arguments;
}

}  // namespace

std::string DefaultAddress() {
  const std::string address = Environment("UIWIRE_ADDRESS");
  return address.empty() ? "127.0.0.1:50051" : address;
}

Credentials Credentials::FromEnvironment() {
  const std::string tls = Environment("UIWIRE_TLS");
  return {Environment("UIWIRE_TOKEN"),
          Environment("UIWIRE_TOKEN_FILE"),
          Environment("UIWIRE_TLS_CA"),
          Environment("UIWIRE_TLS_CERT"),
          Environment("UIWIRE_TLS_KEY"),
          tls.empty() ? std::nullopt : std::optional(tls != "0")};
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(
    const std::string& address, const Credentials& credentials) {
  if (credentials.cert_file.empty() != credentials.key_file.empty()) {
    return absl::InvalidArgumentError(
        "a client certificate and its key go together");
  }
  std::string token = credentials.token;
  grpc::SslCredentialsOptions files;
  absl::Status read = ReadCredential(
      "token", token.empty() ? credentials.token_file : "", token);
  read.Update(ReadCredential("CA", credentials.ca_file, files.pem_root_certs));
  read.Update(ReadCredential("certificate", credentials.cert_file,
                             files.pem_cert_chain));
  read.Update(
      ReadCredential("key", credentials.key_file, files.pem_private_key));
  if (!read.ok()) return read;
  absl::StripAsciiWhitespace(&token);
  if (!std::all_of(token.begin(), token.end(), absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("a token is one word of printable ASCII");
  }
  const absl::StatusOr<Address> parsed = ParseAddress(address);
  if (!parsed.ok()) return parsed.status();
  const absl::StatusOr<bool> tls =
      UsesTls(*parsed, credentials, !token.empty());
  if (!tls.ok()) return tls.status();
  const absl::StatusOr<grpc::ChannelArguments> arguments =
      ArgumentsFor(*parsed);
  if (!arguments.ok()) return arguments.status();

  std::vector<std::unique_ptr<hooks::ClientInterceptorFactoryInterface>>
      interceptors;
  interceptors.push_back(std::make_unique<Reconnector>());
  if (!token.empty())
    interceptors.push_back(std::make_unique<BearerToken>(token));
  return hooks::CreateCustomChannelWithInterceptors(
      parsed->target,
      *tls ? grpc::SslCredentials(files) : grpc::InsecureChannelCredentials(),
      *arguments, std::move(interceptors));
}

}  // namespace uiwire
