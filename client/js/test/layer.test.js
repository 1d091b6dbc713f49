// What the shared cases leave out: leases, restarts, pictures, streams and errors.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Client, expect, Phone } from "uiwire";
import { Farm, run } from "./farm.js";

const farm = new Farm();
before(() => farm.start());
after(() => farm.stop());

async function open(t, screen, options) {
  const phone = await Phone.open(options);
  t.after(() => phone.close());
  await phone.stopApp("com.example.demo");
  await phone.openUrl(`demo://${screen}`);
  return phone;
}

const closeAll = (phones) => Promise.all(phones.map((phone) => phone.close()));

test("four callers that each want two of four phones all get two", async () => {
  const pair = async () => {
    const phones = await Phone.openMany(2, { leaseWait: 60_000 });
    await closeAll(phones);
    assert.notEqual(phones[0].serial, phones[1].serial);
  };
  await Promise.all([pair(), pair(), pair(), pair()]);
});

test("a given lease goes to one phone at a time, which leaves no rule on it", async (t) => {
  const owners = await Phone.openMany(2);
  t.after(() => closeAll(owners));
  const script = `
    import { Phone } from "uiwire";
    const both = await Promise.all([Phone.open(), Phone.open()]);
    const third = await Phone.open().catch((error) => error.reason);
    await both[0].addRule("text=Not now");
    await both[0].close();
    const again = await Phone.open();
    console.log(JSON.stringify([...both.map((phone) => phone.serial), third, again.serial]));`;
  const env = {
    ...process.env,
    UIWIRE_LEASE_IDS: owners.map(({ leaseId }) => leaseId).join(" "),
  };
  const { stdout } = await run("node", ["--input-type=module", "-e", script], {
    env,
  });
  const [first, second] = owners.map(({ serial }) => serial);
  assert.deepEqual(JSON.parse(stdout), [first, second, "DEVICE_LEASED", first]);
  assert.deepEqual((await owners[0].client.devices.setRules({})).replaced, []);
});

test("a lease renews itself", async (t) => {
  const phone = await open(t, "home", { leaseTtl: 2000 });
  await expect(phone).toBeIdle({ duration: 2500 });
  await phone.press("back");
});

test("errors carry the reason, the remedy and the task", async (t) => {
  const phone = await open(t, "home");
  const until = [{ selector: { text: "Nowhere" } }];
  for (const call of [
    () => expect(phone.locator("text=Nowhere")).toBeVisible({ timeout: 300 }),
    () => phone.client.ui.waitFor({ until, timeout: { nanos: 3e8 } }),
  ])
    await assert.rejects(call, ({ reason, remedy, taskId, stack }) => {
      assert.equal(reason, "TIMEOUT");
      for (const part of [reason, remedy, taskId])
        assert.ok(part && stack.includes(part));
      return true;
    });
});

test("locators keep their meaning when combined, and mistakes are refused", async (t) => {
  const phone = await open(t, "playground");
  assert.equal(await phone.locator("text=Twin,nth=2").nth(1).count(), 1);
  assert.equal(await phone.locator("text=Twin").nth(2).nth(2).count(), 0);
  assert.equal(await phone.locator({ text: /^\u0054w\u{69}n$/u }).count(), 2);
  assert.equal(await phone.locator(/^(?<word>Twin)$/).count(), 2);
  assert.equal((await phone.locator("text=Twin").elements()).length, 2);
  assert.throws(() => phone.locator(/Twin/y), /RE2 has no flag "y"/);
  assert.throws(() => phone.locator({ txt: "Twin" }), /no field "txt"/);
  assert.throws(() => phone.swipe("sideways"), /not one of up, down/);
  await assert.rejects(phone.locator(/(?=T)/).count(), {
    reason: "INVALID_ARGUMENT",
  });
});

test("an unknown option, an extra argument and an unset field are refused", async (t) => {
  const phone = await open(t, "login");
  const box = phone.locator("text=Remember me");
  for (const [call, message] of [
    [() => expect(box).toBeChecked({ checked: false }), /no option "checked"/],
    [() => expect(box).not.toBeVisible({ visible: false }), /no option/],
    [() => expect(phone).toMatchScreenshot("a", { threshold: 1 }), /no option/],
    [() => expect(box, "why"), /too many/],
    [() => phone.locator("role=button", { hasText: "x" }), /too many/],
    [() => box.tap(2000), /in an object/],
    [() => Phone.open({ device: { name: "x" } }), /no option "name"/],
    [() => phone.act({ press: { key: "back", times: 2 } }), /no field "times"/],
    [() => phone.batch([{ wait_for: {} }]), /no field "wait_for"/],
    [() => phone.locator({ inside: { txt: "x" } }), /no field "txt"/],
    [() => box.locator({ role: "button", text: undefined }), /for "text"/],
  ])
    assert.throws(call, { name: "TypeError", message });
  await expect(phone.locator(box.selector)).toBeVisible({ timeout: undefined });
});

test("a regex's spaces are JavaScript's", async (t) => {
  const phone = await open(t, "login");
  const value = "5\u00a0EUR \\s é";
  await phone.locator("testid=email").fill(value);
  for (const text of [
    /5\sE/,
    /5\SE/,
    /5[\s,]E/,
    /5[^\s]E/,
    /5[,\S]E/,
    /5[^\S]E/,
    /\\s \S$/,
    // biome-ignore lint/correctness/noEmptyCharacterClassInRegex: RE2 reads it another way.
    /5[^]E/,
  ]) {
    const found = phone.locator({ locator: "testid=email", text });
    assert.equal(await found.count(), Number(text.test(value)), `${text}`);
  }
});

test("a collect that was replayed is done once more", async (t) => {
  const phone = await open(t, "home");
  const replies = [{ replayed: true, texts: ["***"] }, { texts: ["Wi-Fi"] }];
  t.mock.method(phone.calls, "act", async () => replies.shift());
  assert.deepEqual(await phone.locator("testid=name").collect(), ["Wi-Fi"]);
});

test("a check that could not be made is a warning, in a batch too", async (t) => {
  const warnings = [];
  const phone = await open(t, "login", {
    onWarning: (text) => warnings.push(text),
  });
  const password = phone.locator("testid=password");
  await password.fill("one");
  await phone.batch([
    { act: { action: { fill: { target: password.selector, text: "two" } } } },
  ]);
  assert.deepEqual(
    warnings.map((text) => text.split(" (")[0]),
    ["Not verified: text", "Not verified: text"],
  );
});

test("a missing baseline fails, and a changed screen leaves three pictures", async (t) => {
  const folder = join(farm.folder, "baselines");
  const snapshots = {
    folder,
    test: "a test",
    outputFolder: join(farm.folder, "out"),
  };
  const phone = await open(t, "login", { snapshots });
  const match = (options) => expect(phone).toMatchScreenshot("form", options);
  await assert.rejects(match(), /no baseline/);
  assert.match(readdirSync(folder).join(), /^a-test-form-\w+\.png$/);
  await match();

  const box = phone.locator("text=Remember me");
  await box.check();
  await assert.rejects(match({ timeout: 1 }), ({ files }) => {
    assert.deepEqual(
      files.filter(existsSync).map((path) => path.split("-").at(-1)),
      ["expected.png", "actual.png", "diff.png"],
    );
    return true;
  });
  await match({ mask: [box] });
  await match({ maxDiffRatio: 0.5 });
  await assert.rejects(
    match({ maxDiffRatio: 0.5, maxDiffPixels: 1, timeout: 1 }),
    /differs/,
  );
});

test("files, apps and films arrive whole", async (t) => {
  const phone = await open(t, "home");
  const content = randomBytes(2_500_000);
  await phone.writeFile("/sdcard/Download/big.bin", content);
  assert.ok(content.equals(await phone.readFile("/sdcard/Download/big.bin")));
  const [file] = await phone.listFiles("/sdcard/Download", { glob: "big.*" });
  assert.equal(file.size, content.length);

  const apk = join(farm.folder, "app.apk");
  await run("uiwire-sim", ["apk", apk]);
  assert.match((await phone.install(apk)).package, /^com\./);
  await assert.rejects(phone.install(`${apk}.none`), { code: "ENOENT" });

  await phone.startRecording();
  const [film] = await phone.stopRecording(join(farm.folder, "film.mp4"));
  assert.equal(readFileSync(film).toString("latin1", 4, 8), "ftyp");
});

test("state is read back, and a section with a problem is an error", async (t) => {
  const phone = await open(t, "home");
  await phone.setLocation(0, 2.5);
  const { location } = await phone.state("location");
  assert.deepEqual([location.latitude, location.longitude], [0, 2.5]);
  await phone.clearLocation();
  await farm.simctl(phone, "lock");
  await assert.rejects(phone.clipboard(), {
    name: "PhoneError",
    message: /clipboard: /,
  });
  await farm.simctl(phone, "unlock");
});

test("a restart fails no call, and a reversed port comes back", async (t) => {
  const server = createServer((_, reply) => reply.end("from the test"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const phone = await open(t, "home");
  await phone.reverse(8123, server.address().port);
  const get = () =>
    farm.simctl(phone, "get", "http://localhost:8123/").catch(String);
  assert.match(await get(), /from the test/);

  const wait = expect(phone.locator("testid=status")).toBeVisible({
    timeout: 30_000,
  });
  await farm.killService();
  const [second] = await Promise.all([
    Phone.open(),
    wait,
    phone.locator("text=Playground").tap(),
    farm.startService(),
  ]);
  await second.close();
  const deadline = Date.now() + 20_000;
  while (!/from the test/.test(await get())) assert.ok(Date.now() < deadline);

  await phone.close();
  assert.doesNotMatch(await get(), /from the test/);
  const client = new Client();
  t.after(() => client.close());
  assert.deepEqual((await client.devices.listLeases({})).leases, []);
});

test("only an expect straight after an action accepts that action's capture", async (t) => {
  const phone = await open(t, "login");
  const email = phone.locator("testid=email");
  const { ui } = phone.client;
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const act = t.mock.method(ui, "act", async () => {
    now += 2000;
    return {};
  });
  const waits = t.mock.method(ui, "waitFor", async () => ({}));
  const sent = () => waits.mock.calls.at(-1).arguments[0].maxAge;
  const maxAgeAfter = async (between) => {
    await email.tap();
    await between();
    await expect(email).not.toHaveCount(2);
    return sent();
  };

  const frame = await maxAgeAfter(() => (now += 16));
  assert.deepEqual(frame, { seconds: 2, nanos: 16e6 });
  const fresh = [
    () => (now += 17),
    () => expect(email).toBeVisible(),
    () => phone.state("battery"),
    () => Promise.all([email.tap(), email.isVisible()]),
    () => {
      act.mock.mockImplementationOnce(() => Promise.reject(new Error("no")));
      return assert.rejects(email.tap());
    },
  ];
  for (const between of fresh)
    assert.equal(await maxAgeAfter(between), undefined, `${between}`);
  for (const ask of [() => email.isVisible(), () => expect(phone).toBeIdle()]) {
    await email.tap();
    await ask();
    assert.equal(sent(), undefined, `${ask}`);
  }
});
