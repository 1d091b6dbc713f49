// Sends a call again as the service says, or while the connection is broken.

import { setTimeout as sleep } from "node:timers/promises";
import { type ServiceError, status } from "@grpc/grpc-js";
import { errorDetail } from "./errors.js";
import { Reason, type RetryPolicy } from "./generated/index.uiwire.v1.js";

const BROKEN = [status.UNAVAILABLE, status.CANCELLED, status.UNKNOWN];
const WHILE_BROKEN: RetryPolicy = {
  delay: { seconds: 0, nanos: 200e6 },
  limit: { seconds: 60, nanos: 0 },
};
// A try that stayed open this long found the service back. One that hung while
// connecting looks the same, so only the first few count.
const BACK_MS = 5000;
const MAX_FRESH_STARTS = 5;

const toMs = ({ seconds = 0, nanos = 0 } = {}) => seconds * 1e3 + nanos / 1e6;

/** Repeats `send`, which must be safe to repeat, until it gets an answer. */
export async function retry<Response>(
  send: () => Promise<Response>,
  signal?: AbortSignal,
  limitMs = Infinity,
): Promise<Response> {
  const failingSince = new Map<Reason, number>();
  for (let freshStarts = 0; ; ) {
    const began = performance.now();
    try {
      return await send();
    } catch (error) {
      signal?.throwIfAborted();
      const broken = BROKEN.includes((error as ServiceError)?.code);
      const { reason, retry: policy } = errorDetail(error) ?? {
        reason: Reason.UNSPECIFIED,
        retry: broken ? WHILE_BROKEN : undefined,
      };
      const now = performance.now();
      if (now - began >= BACK_MS && freshStarts++ < MAX_FRESH_STARTS)
        failingSince.clear();
      const since = failingSince.get(reason) ?? now;
      failingSince.set(reason, since);
      if (now - since >= Math.min(toMs(policy?.limit), limitMs)) throw error;
      await sleep(toMs(policy?.delay), undefined, { signal }).catch(() =>
        signal?.throwIfAborted(),
      );
    }
  }
}
