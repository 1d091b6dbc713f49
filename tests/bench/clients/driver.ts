// Does the job on each line of its input, such as `tap stub`, and prints the ms.

import { createHash, randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { connect, expect, Phone } from "uiwire";
import * as v1 from "uiwire/v1";

const path = "/sdcard/Download/bench";
const content = Buffer.alloc(Number(process.argv[2]));
const CHUNK = 1 << 20;
const phone = await Phone.open();
const { leaseId } = phone;
const ui = connect(v1.UiServiceClient);
const files = connect(v1.FileServiceClient);
const button = phone.locator("testid=next");
const { selector } = button;

function reply<Reply>(
  call: (done: (error: Error | null, reply: Reply) => void) => void,
): Promise<Reply> {
  return new Promise((resolve, reject) =>
    call((error, reply) => (error ? reject(error) : resolve(reply))),
  );
}

function find(locator: string, limit: number): Promise<v1.FindResponse> {
  const fields = { leaseId, selector: { locator }, limit, whole: true };
  return reply((done) => ui.find(v1.FindRequest.create(fields), done));
}

const jobs: Record<string, () => Promise<unknown>> = {
  "tap layer": () => button.tap(),
  "tap stub": () => {
    const action = { tap: { target: selector } };
    const fields = { leaseId, action, idempotencyKey: randomUUID() };
    return reply((done) => ui.act(v1.ActRequest.create(fields), done));
  },
  "expect layer": () => expect(button).toBeVisible(),
  "expect stub": () => {
    const until = [{ selector, condition: v1.Condition.VISIBLE }];
    return ui.waitFor(v1.WaitForRequest.create({ leaseId, until })).toArray();
  },
  "count layer": () => phone.locator("testid=buy").count(),
  "count stub": () => find("testid=buy", 1),
  "texts layer": () => phone.locator("testid=offer").allTexts(),
  "texts stub": async () =>
    (await find("testid=offer", 500)).elements.map(({ text }) => text),
  "screenshot layer": () => phone.screenshot(),
  "screenshot stub": () =>
    reply((done) =>
      ui.screenshot(v1.ScreenshotRequest.create({ leaseId }), done),
    ),
  "write layer": () => phone.writeFile(path, content),
  "write stub": () =>
    reply((done) => {
      const { create } = v1.UploadFileRequest;
      const call = files.uploadFile(done);
      const sha256 = createHash("sha256").update(content).digest("hex");
      const idempotencyKey = randomUUID();
      call.write(create({ leaseId, path, sha256, idempotencyKey }));
      for (let at = 0; at < content.length; at += CHUNK)
        call.write(create({ content: content.subarray(at, at + CHUNK) }));
      call.end(create({ last: true }));
    }),
  "read layer": () => phone.readFile(path),
  "read stub": async () => {
    const request = v1.DownloadFileRequest.create({ leaseId, path });
    const pieces = await files.downloadFile(request).toArray();
    return Buffer.concat(pieces.map((piece) => piece.content));
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const began = performance.now();
  await jobs[line]();
  console.log(performance.now() - began);
}
await phone.close();
