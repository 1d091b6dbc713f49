// Reads failures, and replies that must be treated as failures.

import { Metadata, status } from "@grpc/grpc-js";
import {
  type DumpResponse,
  ErrorDetail,
  type FindResponse,
  StatusDetails,
} from "./generated/index.uiwire.v1.js";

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
