// What the shared connection cases leave out.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import { status } from "@grpc/grpc-js";
import { Client } from "uiwire";

const { TEST_TLS_ADDRESS: secure, TEST_CREDENTIALS: folder } = process.env;
process.env = { UIWIRE_KEEPALIVE: "1" };

async function silentServer(t) {
  const server = createServer((socket) => {
    socket.on("error", () => {}).resume();
    t.after(() => socket.destroy());
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return [server, `127.0.0.1:${server.address().port}`];
}

async function expectUnavailable(t, address) {
  const client = new Client({ address, retryLimitMs: 0 });
  t.after(() => client.close());
  await assert.rejects(client.devices.listDevices({}), {
    code: status.UNAVAILABLE,
  });
}

for (const scheme of ["http", "https"]) {
  test(`a silent ${scheme} connection is dropped`, {
    timeout: 20_000,
  }, async (t) => {
    const [server, address] = await silentServer(t);
    const dropped = once(server, "connection").then(([socket]) =>
      once(socket, "close"),
    );
    await expectUnavailable(t, `${scheme}://${address}`);
    await dropped;
  });
}

test("a quiet watch over TLS outlasts the limit on a handshake", async (t) => {
  const client = new Client({
    address: secure,
    credentials: { tokenFile: `${folder}/token`, caFile: `${folder}/ca.pem` },
  });
  t.after(() => client.close());
  const signal = AbortSignal.timeout(3000);
  await assert.rejects(
    async () => {
      for await (const _ of client.devices.watchDevices({}, { signal }));
    },
    { name: "TimeoutError" },
  );
});

test("a call through a silent proxy ends", { timeout: 20_000 }, async (t) => {
  const [, address] = await silentServer(t);
  process.env.https_proxy = `http://${address}`;
  await expectUnavailable(t, "lab.invalid:50051");
});

test("a bad address is refused without its password", () => {
  for (const address of ["unix:", "lab", "lab:0", "http://a:secret@b:1"])
    assert.throws(
      () => new Client({ address }),
      ({ message }) => /HOST:PORT/.test(message) && !/secret/.test(message),
    );
});

test("a bad UIWIRE_KEEPALIVE is refused", () => {
  for (const value of ["0", "3601", "1.5", "2s"]) {
    process.env.UIWIRE_KEEPALIVE = value;
    assert.throws(() => new Client(), /UIWIRE_KEEPALIVE/);
  }
});
