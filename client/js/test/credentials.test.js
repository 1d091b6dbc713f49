// Presents credentials to the guarded services that `./dev clients` starts.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { devNull } from "node:os";
import { test } from "node:test";
import { promisify } from "node:util";
import { status } from "@grpc/grpc-js";
import { connect, errorDetail } from "uiwire";
import * as v1 from "uiwire/v1";

const {
  TEST_TOKEN_ADDRESS: plain,
  TEST_TLS_ADDRESS: secure,
  TEST_TLS_SOCKET: secureSocket,
  TEST_MUTUAL_ADDRESS: mutual,
  TEST_CREDENTIALS: folder,
} = process.env;
// The same service, by a name that is not known to be loopback.
const asIfRemote = plain.replace("127.0.0.1", "127.1");
process.env.no_grpc_proxy = "127.1";

const tokenFile = `${folder}/token`;
const caFile = `${folder}/ca.pem`;
const certFile = `${folder}/certificate-holder.pem`;
const keyFile = `${folder}/certificate-holder.key`;
const token = readFileSync(tokenFile, "utf8");

async function caller(address, credentials) {
  const stub = connect(v1.DeviceServiceClient, { address, credentials });
  try {
    return (await promisify(stub.getServiceInfo.bind(stub))({})).caller;
  } finally {
    stub.close();
  }
}

for (const [name, address, credentials] of [
  ["on loopback", plain, { token, tokenFile: "ignored" }],
  ["from a file", plain, { tokenFile }],
  ["with TLS turned off", asIfRemote, { token, tls: false }],
  ["over TLS", secure, { token, caFile }],
  ["over TLS on a socket", secureSocket, { token, caFile }],
]) {
  test(`a token names the caller ${name}`, async () => {
    assert.equal(await caller(address, credentials), "token-holder");
  });
}

test("a certificate names the caller", async () => {
  const credentials = { caFile, certFile, keyFile };
  assert.equal(await caller(mutual, credentials), "certificate-holder");
});

test("a wrong token is refused with its detail", async () => {
  const error = await caller(plain, { token: "wrong" }).catch((error) => error);
  assert.equal(error.code, status.UNAUTHENTICATED);
  assert.equal(errorDetail(error).reason, v1.Reason.UNAUTHENTICATED);
});

test("no call is made without the TLS that is due", async () => {
  for (const [address, credentials] of [
    [asIfRemote, { token }],
    [plain, { token, tls: true }],
    [secure, { token, caFile: `${folder}/other-ca.pem` }],
    [mutual, { caFile }],
  ]) {
    await assert.rejects(caller(address, credentials), {
      code: status.UNAVAILABLE,
    });
  }
});

test("the environment is the default", async (t) => {
  const { env } = process;
  t.after(() => {
    process.env = env;
  });
  process.env = { UIWIRE_TOKEN: token, UIWIRE_TLS: "0" };
  assert.equal(await caller(asIfRemote), "token-holder");
  process.env = { UIWIRE_TOKEN_FILE: tokenFile, UIWIRE_TLS_CA: caFile };
  assert.equal(await caller(secure), "token-holder");
  process.env = {
    UIWIRE_TLS_CA: caFile,
    UIWIRE_TLS_CERT: certFile,
    UIWIRE_TLS_KEY: keyFile,
  };
  assert.equal(await caller(mutual), "certificate-holder");
});

// On the wire, a stream of one message is the same as a unary call.
test("streams have the token, even with interceptors of their own", async (t) => {
  const options = { address: plain, credentials: { token } };
  const stub = connect(v1.DeviceServiceClient, options);
  t.after(() => stub.close());
  const info = v1.DeviceServiceService.getServiceInfo;
  const method = [info.path, info.requestSerialize, info.responseDeserialize];
  const own = { interceptors: [(options, next) => next(options)] };

  const stream = stub.makeServerStreamRequest(...method, {}, own);
  const [streamed] = await once(stream, "data");
  assert.equal(streamed.caller, "token-holder");
  const uploaded = await promisify((done) => {
    stub.makeClientStreamRequest(...method, own, done).end({});
  })();
  assert.equal(uploaded.caller, "token-holder");
});

test("bad credentials are explained", async () => {
  for (const [credentials, message] of [
    [{ tokenFile: "absent" }, /token file absent is missing/],
    [{ caFile: devNull }, /CA file .* empty/],
    [{ certFile }, /go together/],
    [{ keyFile }, /go together/],
    [{ token: "two words" }, /one word/],
  ]) {
    await assert.rejects(caller(plain, credentials), message);
  }
});
