import assert from "node:assert/strict";
import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { setUp } from "./browser.js";
import { PAGE_FOLDER } from "./farm.js";

const { farm, open, newPage } = setUp();

const ACT = "/rpc/UiService/Act";
const BODY = JSON.stringify({ action: { press: { key: "home" } } });

async function post(path, headers) {
  const sent = request(farm.inspector.origin + path, {
    method: "POST",
    headers,
  });
  const [response] = await once(sent.end(BODY), "response");
  await once(response.resume(), "end");
  return response.statusCode;
}

test("it serves the page as it is in the source", async () => {
  for (const name of await readdir(PAGE_FOLDER)) {
    const served = await fetch(`${farm.inspector.origin}/${name}`);
    const source = await readFile(join(PAGE_FOLDER, name), "utf8");
    assert.ok((await served.text()) === source, `${name} differs`);
  }
});

test("a call needs the token, and our own Origin and Host", async () => {
  const { token, origin } = farm.inspector;
  const ours = { "X-Uiwire-Token": token };
  const rebound = `other.invalid:${new URL(origin).port}`;
  const before = await farm.simctl("inputs");
  for (const headers of [
    {},
    { "X-Uiwire-Token": "x".repeat(token.length) },
    { ...ours, Origin: "http://other.invalid" },
    { ...ours, Origin: "null" },
    { ...ours, Host: rebound },
    { ...ours, Host: rebound, Origin: `http://${rebound}` },
  ]) {
    assert.equal(await post(ACT, headers), 403, JSON.stringify(headers));
    assert.equal(await post("/config", headers), 403);
  }
  assert.equal(await farm.simctl("inputs"), before);
  assert.equal(await post(ACT, { ...ours, Origin: origin }), 200);
  assert.notEqual(await farm.simctl("inputs"), before);
});

test("the page says when its token is missing or wrong", async (t) => {
  const { origin, url } = farm.inspector;
  for (const wrong of [origin, `${origin}/#token=wrong`]) {
    const tab = await open(t, { url: wrong });
    await tab.sees("#state.bad", "no valid token");
    assert.deepEqual(tab.calls, []);
    await tab.page.goto(url);
    await tab.sees("#picture img");
    assert.doesNotMatch(tab.page.url(), /token/);
  }
});

test("another page can neither call it nor frame it", async (t) => {
  const server = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end("<body>"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const page = await newPage(t);
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const before = await farm.simctl("inputs");
  const { origin, token, url } = farm.inspector;
  const outcome = await page.evaluate(
    async ({ to, body, token, url }) => {
      const frame = Object.assign(document.createElement("iframe"), {
        src: url,
      });
      await new Promise((loaded) => {
        frame.onload = loaded;
        document.body.append(frame);
      });
      await fetch(to, { method: "POST", body, mode: "no-cors" }).catch(
        () => {},
      );
      const headers = { "X-Uiwire-Token": token };
      return fetch(to, { method: "POST", body, headers }).then(
        () => "answered",
        () => "refused",
      );
    },
    { to: origin + ACT, body: BODY, token, url },
  );
  assert.equal(outcome, "refused");
  assert.equal(await page.frames()[1].locator("#tree").count(), 0);
  assert.equal(await farm.simctl("inputs"), before);
});
