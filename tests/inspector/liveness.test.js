import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./browser.js";
import { stop } from "./farm.js";

const { farm, open } = setUp();

test("a hung phone's screen is not marked Live", async (t) => {
  const tab = await open(t);
  await tab.row("Sign in").waitFor();
  await farm.simctl("fault", "hang");
  await tab.sees("#live", "Not live");
  await tab.sees("#state.bad", "has had no answer");
  await farm.simctl("clear");
  await tab.sees("#live", /^Live$/);
});

test("a service that is suspended is not answering", async (t) => {
  const tab = await open(t);
  await tab.sees("#picture img");
  farm.service.kill("SIGSTOP");
  t.after(() => farm.service.kill("SIGCONT"));
  await tab.sees("#state.bad", "The service is not answering");
  assert.ok(await tab.page.isHidden("#live"));
  farm.service.kill("SIGCONT");
  await tab.sees("#picture img");
});

test("with adb down, it does not ask for a phone", async (t) => {
  const tab = await open(t);
  await tab.sees("#picture img");
  await stop(farm.simulator);
  await tab.sees("#state.bad", "ADB_UNAVAILABLE");
  assert.doesNotMatch(await tab.page.textContent("#state"), /Plug/);
});
