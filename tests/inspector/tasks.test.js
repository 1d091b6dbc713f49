import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./browser.js";

const { farm, open } = setUp();

const task = (tab, hasText) => tab.page.locator(".task", { hasText });

test("a failed wait opens on its last screen", async (t) => {
  await assert.rejects(farm.uiwire("wait", "text=Never", "--timeout", "1s"));
  await farm.uiwire("open", "demo://home");
  const tab = await open(t);
  await tab.row("Welcome").waitFor();
  await tab.keys("2");
  await task(tab, "Never").waitFor();
  await tab.page.selectOption("#task-kind", "failed");
  assert.equal(await tab.page.locator(".task").count(), 1);
  await tab.keys("l", "ArrowDown");
  await tab.sees("#outcome", "TIMEOUT");
  await tab.sees("#progress", /\ds.*no match/);
  await tab.sees(".drawing", "Remember me");
  await tab.clickAt(540, 1170);
  await tab.sees("#locator", "testid=submit");
  assert.ok(await tab.page.isHidden("#tap"));
  await tab.page.fill("#search", "role=input");
  await tab.sees("#found", "2 matches");
  await tab.press("Screen");
  await tab.row("Welcome").waitFor();
});

test("waits and batches show live, and can be cancelled", async (t) => {
  await farm.simctl("screen", "login");
  const tab = await open(t);
  await tab.press("Tasks");
  const waitFor = (text, timeout) => ({
    wait_for: { until: [{ selector: { text } }], timeout },
  });
  const steps = [waitFor("Welcome", "60s"), waitFor("Missing", "0.5s")];
  const file = await farm.write("batch.json", JSON.stringify(steps));
  await farm.uiwire("batch", "--background", file);
  await task(tab, /running.*step 1 of 2/).click();
  await tab.sees("#state", "Under way");
  await farm.simctl("screen", "home");
  await tab.sees(".task[aria-selected=true]", "failed");
  await tab.sees("#results", "Welcome");
  await tab.sees(".drawing", "Welcome");

  const refused = assert.rejects(
    farm.uiwire("wait", "text=Later", "--timeout", "60s"),
  );
  await task(tab, /Later.*running.*no match/).click();
  await tab.press("Cancel task");
  await task(tab, /Later.*cancelled/).waitFor();
  await refused;
  await tab.page.fill("#task-filter", "later");
  assert.equal(await tab.page.locator(".task").count(), 1);
});
