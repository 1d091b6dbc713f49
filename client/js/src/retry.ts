// Sends a call again while the service restarts.

import { setTimeout as sleep } from "node:timers/promises";
import { type ServiceError, status } from "@grpc/grpc-js";
import { errorDetail } from "./errors.js";
import { Reason } from "./generated/index.uiwire.v1.js";

const PAUSE_MS = 200;
const LIMIT_MS = { service: 60_000, device: 10_000 };

type Missing = keyof typeof LIMIT_MS;

// What the call could not reach. Undefined if the failure is the answer.
function whatIsMissing(error: unknown): Missing | undefined {
  const detail = errorDetail(error);
  // A key's outcome is final once input was sent.
  if (detail?.replayed) return undefined;
  switch (detail?.reason) {
    case undefined: {
      const code = (error as ServiceError | undefined)?.code;
      const broken =
        code === status.UNAVAILABLE ||
        code === status.CANCELLED ||
        code === status.UNKNOWN;
      return broken ? "service" : undefined;
    }
    case Reason.SHUTTING_DOWN:
    case Reason.NODE_UNAVAILABLE:
      return "service";
    // A service that has just started may not have listed its devices yet.
    case Reason.ADB_UNAVAILABLE:
    case Reason.DEVICE_NOT_FOUND:
    case Reason.DEVICE_OFFLINE:
    case Reason.OVERLOADED:
      return "device";
    default:
      return undefined;
  }
}

/** Repeats `send`, which must be safe to repeat, until it gets an answer. */
export async function retry<Response>(
  send: () => Promise<Response>,
  signal?: AbortSignal,
  limitMs = Infinity,
): Promise<Response> {
  // Timed apart, so that a long restart leaves time for the device to come back.
  const since: Partial<Record<Missing, number>> = {};
  for (;;) {
    try {
      return await send();
    } catch (error) {
      signal?.throwIfAborted();
      const missing = whatIsMissing(error);
      if (!missing) throw error;
      const now = performance.now();
      since[missing] ??= now;
      if (now - since[missing] >= Math.min(LIMIT_MS[missing], limitMs))
        throw error;
    }
    await sleep(PAUSE_MS, undefined, { signal }).catch(() =>
      signal?.throwIfAborted(),
    );
  }
}
