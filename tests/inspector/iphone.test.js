import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./browser.js";

const { open } = setUp("--phones", "0", "--iphones", "1");

test("an iPhone's outlines and matches are in its picture's pixels", async (t) => {
  const tab = await open(t);
  await tab.row("Sign in").waitFor();
  await tab.sees("#picture img");
  await tab.clickAt(540, 1170);
  await tab.sees("#locator", "testid=submit");
  await tab.page.click("#raw summary");
  await tab.sees("#raw-attributes", /XCUIElementTypeButton.*traits/);

  await tab.keys("/");
  await tab.page.keyboard.type("role=input");
  await tab.sees("#found", "2 matches");
  assert.deepEqual(await tab.boxes("matches"), [
    [48, 450, 1032, 590],
    [48, 640, 1032, 780],
  ]);
});
