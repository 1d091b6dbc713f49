// Opens a connection to the service.

import type { ChannelCredentials, ClientOptions } from "@grpc/grpc-js";
import {
  type Credentials,
  credentialsFromEnvironment,
  resolve,
} from "./credentials.js";

/** UIWIRE_ADDRESS, or else 127.0.0.1:50051. */
export function defaultAddress(): string {
  return process.env.UIWIRE_ADDRESS || "127.0.0.1:50051";
}

export interface ConnectOptions {
  /** HOST:PORT or unix:PATH. Unset means `defaultAddress()`. */
  address?: string;
  /** Unset means `credentialsFromEnvironment()`. */
  credentials?: Credentials;
}

/**
 * Makes a stub, as in `connect(UiServiceClient)`. It connects on the first call,
 * but throws now if the credentials are bad.
 */
export function connect<Stub>(
  stubClass: new (
    address: string,
    credentials: ChannelCredentials,
    options?: ClientOptions,
  ) => Stub,
  { address, credentials }: ConnectOptions = {},
): Stub {
  address ||= defaultAddress();
  credentials ??= credentialsFromEnvironment();
  const [transport, options] = resolve(address, credentials);
  return new stubClass(address, transport, {
    ...options,
    // Each request's `maxReplyBytes` is the limit.
    "grpc.max_receive_message_length": -1,
    // gRPC's own pauses grow to minutes, long after a restart is over.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
  });
}
