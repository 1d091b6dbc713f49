// Opens a connection to the service.

import {
  Channel,
  type ChannelCredentials,
  type ClientOptions,
} from "@grpc/grpc-js";
import { parseAddress } from "./address.js";
import {
  type Credentials,
  credentialsFromEnvironment,
  resolve,
  withToken,
} from "./credentials.js";
import { keepaliveMs, LimitedHandshake, limitWait } from "./silence.js";

/** UIWIRE_ADDRESS, or else 127.0.0.1:50051. */
export function defaultAddress(): string {
  return process.env.UIWIRE_ADDRESS || "127.0.0.1:50051";
}

export interface ConnectOptions {
  /**
   * HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH. Unset means
   * `defaultAddress()`.
   */
  address?: string;
  /** Unset means `credentialsFromEnvironment()`. */
  credentials?: Credentials;
}

/**
 * Makes a stub, as in `connect(UiServiceClient)`. It connects on the first call,
 * but throws now if the settings are bad.
 */
export function connect<Stub>(
  stubClass: new (
    address: string,
    credentials: ChannelCredentials,
    options?: ClientOptions,
  ) => Stub,
  { address, credentials }: ConnectOptions = {},
): Stub {
  const parsed = parseAddress(address || defaultAddress());
  credentials ??= credentialsFromEnvironment();
  const [security, token] = resolve(parsed, credentials);
  const limitMs = keepaliveMs();
  const transport = new LimitedHandshake(security, limitMs);
  const channel = new Channel(parsed.target, transport, {
    // Each request's `maxReplyBytes` is the limit.
    "grpc.max_receive_message_length": -1,
    "grpc.enable_http_proxy": parsed.isOnThisHost ? 0 : 1,
    "grpc.keepalive_time_ms": limitMs,
    "grpc.keepalive_timeout_ms": limitMs,
    // gRPC's own pauses grow to minutes, long after a restart is over.
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 500,
  });
  return new stubClass(parsed.target, transport, {
    channelOverride: channel,
    // Call credentials would not go over a plain connection, and an interceptor
    // would be dropped from any call that has interceptors of its own.
    callInvocationTransformer(call) {
      limitWait(channel, call, limitMs);
      return { ...call, metadata: withToken(call.metadata, token) };
    },
  });
}
