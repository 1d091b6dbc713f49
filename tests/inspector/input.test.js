import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./browser.js";

const { farm, open } = setUp();

async function reset(screen) {
  await farm.simctl("clear");
  await farm.uiwire("stop", "com.example.demo");
  await farm.simctl("screen", screen);
}

async function openAt(t, screen, row) {
  await reset(screen);
  const tab = await open(t);
  await tab.row(row).waitFor();
  return tab;
}

const actionsOf = (tab) => tab.sent("Act").map(({ action }) => action);

async function copyFlow(tab) {
  await tab.press("Copy the recording");
  await tab.sees("#toast", "Copied the flow");
  return tab.clipboard();
}

async function runFlow(text, options = ["--strict"]) {
  const path = await farm.write("recording.yaml", text);
  const output = ["--test-output-dir", farm.folder];
  return farm.uiwire("flow", "run", path, ...output, ...options);
}

test("in Interact, keys go to the field and are not shortcuts", async (t) => {
  const tab = await openAt(t, "login", "Sign in");
  await tab.press("Interact");
  await tab.clickAt(540, 520);
  await tab.keys("Shift+H");
  await tab.page.keyboard.type("unter diana@example.com2");
  await tab.keys("Backspace");
  await tab.sees("#toast", "pressed backspace");
  await tab.row(/Hunter diana@example.comemail/).waitFor();
  const keys = actionsOf(tab).flatMap(({ press }) => press?.key ?? []);
  assert.deepEqual(keys, ["backspace"]);

  await tab.keys("Escape", "Shift+H");
  await tab.sees("#toast", "pressed home");
});

test("text is sent once, and Enter sends it first", async (t) => {
  const tab = await openAt(t, "login", "Sign in");
  await tab.row("password").click();
  await tab.page.fill("#text", "one");
  await tab.page.dblclick("#fill");
  await tab.page.fill("#text", "two");
  await tab.keys("Enter", "Enter");
  await tab.press("Empty");
  await tab.page.fill("#text", "three");
  await tab.page.dblclick("#press-enter");
  await tab.press("Home");
  await tab.sees("#toast", "pressed home");
  assert.deepEqual(
    actionsOf(tab).map(
      (a) => a.fill?.text ?? a.press?.key ?? Object.keys(a)[0],
    ),
    ["one", "two", "clear_text", "three", "enter", "home"],
  );
});

test("input behind a failure is named, and keys stop", async (t) => {
  const tab = await openAt(t, "login", "Sign in");
  let release;
  const queued = new Promise((resolve) => {
    release = resolve;
  });
  await tab.page.route("**/Act", (route) =>
    queued.then(() => route.continue()),
  );
  await farm.simctl("fault", "input-denied");
  await tab.press("Interact");
  await tab.clickAt(540, 710);
  await tab.page.keyboard.type("correct");
  await tab.press("Home");
  release();
  await tab.sees("#toast.bad", "Not sent after this: Type; Press home");
  await tab.clickAt(540, 710);
  await tab.sees("#keys-note", "not being sent");
  await tab.page.keyboard.type("horse");
  await farm.simctl("clear");
  await tab.press("Home");
  await tab.sees("#toast", "pressed home");
  assert.deepEqual(actionsOf(tab).flatMap(Object.keys), [
    "tap",
    "tap",
    "press",
  ]);
});

test("a recorded flow signs in, with its password in a variable", async (t) => {
  const tab = await openAt(t, "login", "Sign in");
  const email = `\${1+1}: "é" #@example.com`;
  await tab.press("Record");
  await tab.row("email").click();
  await tab.page.fill("#text", email);
  await tab.keys("Enter");
  await tab.press("Interact");
  await tab.clickAt(540, 710);
  await tab.page.keyboard.type("correct horsee");
  await tab.keys("Backspace");
  await tab.press("Hide keyboard");
  await tab.clickAt(540, 1170);
  await tab.row(/ButtonAllow/).click();
  await tab.press("Record a wait");
  await tab.sees("#steps li:nth-child(6)", "Wait for");
  await tab.press("Step 1 is optional");
  await tab.press("Step 5 is optional");

  await tab.press("Clear");
  assert.equal(await tab.page.locator("#steps li").count(), 0);
  await tab.press("Undo clear");
  const flow = await copyFlow(tab);
  assert.match(flow, /- inputText: "\$\{MAESTRO_PASSWORD\}"/);
  assert.match(flow, /- tapOn: \{id: "submit", optional: true\}/);
  const stored = await tab.page.evaluate(() => JSON.stringify(sessionStorage));
  assert.doesNotMatch(flow + stored + (await tab.page.content()), /horse/);

  await reset("login");
  const password = ["-e", "MAESTRO_PASSWORD=correct horse"];
  // A password cannot be read back, which --strict would refuse.
  const signedIn = await runFlow(flow, password);
  assert.match(signedIn, /Passed recording/);
  assert.deepEqual(signedIn.match(/not verified: \w+/g), [
    "not verified: text",
  ]);
  await reset("login");
  await runFlow(flow.slice(0, flow.indexOf('- tapOn: {id: "password"')));
  const typed = JSON.parse(await farm.uiwire("find", "testid=email", "--json"));
  assert.equal(typed.elements[0].text, email);
});

test("a toggle is recorded as its state", async (t) => {
  const tab = await openAt(t, "settings", "Bluetooth");
  await tab.press("Record");
  await tab.press("Swipe down");
  await tab.row("Bluetooth").click();
  await tab.press("Tap");
  await tab.sees("#steps", 'Check text="Bluetooth"');
  const flow = await copyFlow(tab);
  await tab.page.selectOption("#format", "batch");
  await tab.press("Copy the recording");
  await tab.sees("#toast", "Copied the batch");
  const batch = await farm.write("recording.json", await tab.clipboard());
  assert.match(await farm.uiwire("batch", batch), /already checked/);

  await reset("settings");
  await runFlow(flow);
  assert.match(await farm.uiwire("map"), /Bluetooth \(switch, checked/);
  assert.match(flow, /when: \{visible: .*Bluetooth.*checked: false/);
});
