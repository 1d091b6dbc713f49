// What the generated stubs lack. Make calls with the stubs, from "uiwire/v1".

import {
  type CallOptions,
  type ChannelCredentials,
  type ClientOptions,
  Metadata,
  status,
} from "@grpc/grpc-js";
import {
  type Credentials,
  credentialsFromEnvironment,
  resolve,
} from "./credentials.js";
import {
  type DumpResponse,
  ErrorDetail,
  type FindResponse,
  StatusDetails,
  type UiServiceClient,
  type WaitForRequest,
  type WaitForResponse,
  type WaitProgress,
  type WaitResult,
} from "./generated/index.uiwire.v1.js";

export { type Credentials, credentialsFromEnvironment };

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
  });
}

/**
 * The detail of a failed call. Undefined when the failure did not come from the
 * service, as when it cannot be reached.
 */
export function errorDetail(error: unknown): ErrorDetail | undefined {
  const trailers = (error as { metadata?: Metadata } | undefined)?.metadata;
  try {
    const encoded = trailers?.get("grpc-status-details-bin")[0];
    if (!Buffer.isBuffer(encoded)) return undefined;
    const packed = StatusDetails.decode(encoded).details.find(({ typeUrl }) =>
      typeUrl.endsWith("/uiwire.v1.ErrorDetail"),
    );
    return packed && ErrorDetail.decode(packed.value);
  } catch {
    // Throwing here would hide the failure that the caller is handling.
    return undefined;
  }
}

export interface WaitForOptions extends CallOptions {
  /** Called for each progress, and awaited. If it throws, the wait stops. */
  onProgress?: (progress: WaitProgress) => unknown;
  /** Stops the wait, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Sent with the call. */
  metadata?: Metadata;
}

/** Follows a wait to its end. */
export async function waitFor(
  ui: UiServiceClient,
  request: WaitForRequest,
  { onProgress, signal, metadata, ...callOptions }: WaitForOptions = {},
): Promise<WaitResult> {
  signal?.throwIfAborted();
  const call = ui.waitFor(request, metadata ?? new Metadata(), callOptions);
  const cancel = () => call.cancel();
  signal?.addEventListener("abort", cancel);
  let result: WaitResult | undefined;
  try {
    for await (const message of call as AsyncIterable<WaitForResponse>) {
      signal?.throwIfAborted();
      if (message.progress) await onProgress?.(message.progress);
      result ??= message.result;
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener("abort", cancel);
    // Cancelling emits an error, which would end the process if nothing listened.
    call.on("error", () => {});
    cancel(); // Or the service would go on polling the phone for nobody.
  }
  if (!result)
    throw new Error("the wait ended with neither a result nor an error");
  return result;
}

/** A `malformed` reply. It has a failed call's fields, so one handler covers a read. */
export class MalformedDumpError extends Error {
  override readonly name = "MalformedDumpError";
  readonly code = status.DATA_LOSS;
  readonly details = this.message;
  readonly metadata = new Metadata();
}

/**
 * Returns a Dump or Find reply, or throws MalformedDumpError if it is
 * `malformed`, since its zero nodes say nothing about the screen.
 */
export function requireWhole<Reply extends DumpResponse | FindResponse>(
  response: Reply,
): Reply {
  if (!response.malformed) return response;
  throw new MalformedDumpError(
    "the device's dump was cut off, so nothing was read",
  );
}
