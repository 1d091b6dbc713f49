// Turns the stream of a wait into a promise.

import { type CallOptions, Metadata } from "@grpc/grpc-js";
import { responses } from "./calls.js";
import type {
  UiServiceClient,
  WaitForRequest,
  WaitForResponse,
  WaitProgress,
  WaitResult,
} from "./generated/index.uiwire.v1.js";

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
  const start = () =>
    ui.waitFor(request, metadata ?? new Metadata(), callOptions);
  let result: WaitResult | undefined;
  for await (const message of responses<WaitForResponse>(start, signal)) {
    if (message.progress) await onProgress?.(message.progress);
    result ??= message.result;
  }
  if (!result)
    throw new Error("the wait ended with neither a result nor an error");
  return result;
}
