// Runs the installed package against the service that `./dev clients` starts.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";
import {
  connect,
  defaultAddress,
  errorDetail,
  MalformedDumpError,
  requireWhole,
  waitFor,
} from "uiwire";
import * as v1 from "uiwire/v1";

const ui = connect(v1.UiServiceClient);
const folder = mkdtempSync(join(tmpdir(), "uiwire-"));
after(() => {
  ui.close();
  rmSync(folder, { recursive: true });
});

const find = (stub = ui) =>
  promisify(stub.find.bind(stub))(
    v1.FindRequest.create({ selector: { text: "Sign in" } }),
  );
const dump = (stub = ui) =>
  promisify(stub.dump.bind(stub))(v1.DumpRequest.create());
const longWait = v1.WaitForRequest.create({
  until: [{ selector: { text: "Never shown" } }],
  timeout: { seconds: 60 },
});

// Whether the one call that this service allows is open.
async function isBusy() {
  try {
    await find();
    return false;
  } catch (error) {
    if (errorDetail(error)?.reason !== v1.Reason.OVERLOADED) throw error;
    return true;
  }
}

// Asks until the service is free, since a cancellation is not acknowledged.
async function awaitFree() {
  const deadline = Date.now() + 10_000; // Long before longWait would end by itself.
  while (await isBusy())
    assert(Date.now() < deadline, "the wait is still open");
}

test("connect makes any stub", async (t) => {
  const stub = connect(v1.DeviceServiceClient);
  t.after(() => stub.close());
  const { devices } = await promisify(stub.listDevices.bind(stub))({});
  assert.equal(devices[0].state, v1.DeviceState.ONLINE);
});

test("an empty variable means the default address", (t) => {
  const address = process.env.UIWIRE_ADDRESS;
  t.after(() => {
    process.env.UIWIRE_ADDRESS = address;
  });
  process.env.UIWIRE_ADDRESS = "";
  assert.equal(defaultAddress(), "127.0.0.1:50051");
});

test("CommonJS can require the package", {
  skip: !process.features.require_module,
}, () => {
  assert.equal(createRequire(import.meta.url)("uiwire").connect, connect);
});

test("a large reply arrives over a unix socket", async (t) => {
  const address = `unix:${folder}/large`;
  const reply = v1.DumpResponse.create({ xml: "x".repeat(5 << 20) });
  const server = new Server();
  server.addService(v1.UiServiceService, {
    dump: (_, done) => done(null, reply),
  });
  t.after(() => server.forceShutdown());
  await promisify(server.bindAsync.bind(server))(
    address,
    ServerCredentials.createInsecure(),
  );
  const stub = connect(v1.UiServiceClient, { address });
  t.after(() => stub.close());
  assert.equal((await dump(stub)).xml.length, reply.xml.length);
});

test("a failure has its detail", async () => {
  const request = { ...longWait, timeout: { seconds: 0, nanos: 300e6 } };
  const error = await waitFor(ui, request).catch((error) => error);
  assert.equal(error.code, status.DEADLINE_EXCEEDED);
  assert.equal(errorDetail(error).reason, v1.Reason.TIMEOUT);
  assert.match(errorDetail(error).details.observed, /Never shown/);
});

test("other failures have no detail", async (t) => {
  const stub = connect(v1.UiServiceClient, {
    address: `unix:${folder}/absent`,
  });
  t.after(() => stub.close());
  const unreachable = await waitFor(stub, longWait).catch((error) => error);
  assert.equal(unreachable.code, status.UNAVAILABLE);
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", Buffer.from([0xff]));
  for (const error of [unreachable, { metadata }, new Error(), null]) {
    assert.equal(errorDetail(error), undefined);
  }
});

test("aborting ends the wait in the service", async () => {
  const controller = new AbortController();
  let wait;
  await new Promise((onProgress, reject) => {
    wait = waitFor(ui, longWait, { onProgress, signal: controller.signal });
    wait.catch(reject);
  });
  assert(await isBusy());
  controller.abort();
  await assert.rejects(wait, { name: "AbortError" });
  await awaitFree();
});

test("an aborted signal starts no wait", async () => {
  const signal = AbortSignal.abort();
  await assert.rejects(waitFor(ui, longWait, { signal }), {
    name: "AbortError",
  });
  assert(!(await isBusy()));
});

test("a failing callback ends the wait", async () => {
  const onProgress = () => Promise.reject(new RangeError());
  await assert.rejects(waitFor(ui, longWait, { onProgress }), RangeError);
  await awaitFree();
});

for (const read of [dump, find]) {
  test(`a malformed ${read.name} is an error`, async () => {
    const fault = ["shell", "simctl", "fault", "cut-off", "3"];
    execFileSync("adb", ["-P", process.env.SIM_ADB_PORT, ...fault]);
    const error = await read()
      .then(requireWhole)
      .catch((error) => error);
    assert(error instanceof MalformedDumpError);
    assert.equal(error.code, status.DATA_LOSS);
    const whole = await read();
    assert.equal(requireWhole(whole), whole);
  });
}
