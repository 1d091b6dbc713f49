// When a call gives up, on a fake clock.

import assert from "node:assert/strict";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import timers from "node:timers/promises";
import { Metadata, status } from "@grpc/grpc-js";
import { ErrorDetail, Reason, StatusDetails } from "uiwire/v1";

const { retry } = await import(
  new URL("retry.js", import.meta.resolve("uiwire"))
);

function failure(detail) {
  const value = ErrorDetail.encode(ErrorDetail.create(detail)).finish();
  const details = [{ typeUrl: "x/uiwire.v1.ErrorDetail", value }];
  const encoded = StatusDetails.encode(StatusDetails.create({ details }));
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", Buffer.from(encoded.finish()));
  return { code: status.UNAVAILABLE, metadata };
}

const policy = { delay: { seconds: 1 }, limit: { seconds: 3 } };
const broken = { code: status.UNAVAILABLE };
const offline = failure({ reason: Reason.DEVICE_OFFLINE, retry: policy });
const unlisted = failure({
  reason: Reason.TIMEOUT,
  retry: policy,
  replayed: true,
});
const after = (seconds, error) => ({ ...error, seconds });

// The second at which it gives up, and then each try. The last one repeats.
const cases = {
  "no policy": [0, failure({ reason: Reason.SHUTTING_DOWN })],
  "a policy, for any reason": [3, unlisted],
  unavailable: [60, broken],
  cancelled: [60, { code: status.CANCELLED }],
  unknown: [60, { code: status.UNKNOWN }],
  "another code": [0, { code: status.DEADLINE_EXCEEDED }],
  "not from gRPC": [0, new RangeError()],
  "reasons are timed apart": [5, unlisted, unlisted, offline],
  "a second restart": [160.2, broken, after(100, broken), broken],
  "5 s starts anew": [9, offline, after(5, offline), offline],
  "4 s does not": [5, offline, after(4, offline)],
  "every try hangs": [161.4, after(20, broken)],
};

for (const [name, [givesUpAt, ...tries]] of Object.entries(cases)) {
  test(`giving up: ${name}`, async (t) => {
    let now = 0;
    t.mock.method(performance, "now", () => now);
    t.mock.method(timers, "setTimeout", async (ms) => {
      now += ms;
    });
    syncBuiltinESMExports();
    const send = async () => {
      assert(now < 1e6);
      const error = tries.length > 1 ? tries.shift() : tries[0];
      now += (error.seconds ?? 0) * 1000;
      throw error;
    };
    await assert.rejects(retry(send), (error) => error === tries[0]);
    assert.equal(now / 1000, givesUpAt);
  });
}
