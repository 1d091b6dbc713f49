import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { setUp } from "./browser.js";

const { farm, open } = setUp();

test("`uiwire inspect FILE` draws the file, and reads no device", async (t) => {
  const xml = await farm.uiwire("dump");
  const { url } = await farm.inspect(await farm.write("login.xml", xml));
  const tab = await open(t, { url });
  await tab.sees(".drawing", "Sign in");
  await tab.clickAt(540, 520);
  await tab.sees("#locator", "testid=email");
  assert.ok(await tab.page.isHidden("#tap"));
  assert.ok(tab.sent("Dump").every((request) => request.saved_dump));
  assert.deepEqual(tab.sent("Screenshot"), []);

  const [saved] = await Promise.all([
    tab.page.waitForEvent("download"),
    tab.press("Save dump"),
  ]);
  assert.equal((await readFile(await saved.path(), "utf8")).trim(), xml.trim());
  await tab.page.selectOption("#devices", { index: 1 });
  await tab.sees("#picture img");
});

test("a file that is cut off or empty says so", async (t) => {
  const tab = await open(t);
  await tab.sees("#picture img");
  const choose = async (name, text) =>
    tab.page.setInputFiles("#file", await farm.write(name, text));
  await choose("cut.xml", "<hierarchy><node");
  await tab.sees("#state.bad", /Cannot open cut.xml.*cut off/);
  await choose("empty.xml", '<hierarchy rotation="0"></hierarchy>');
  await tab.sees("#state", "no elements");
});

test("a container's label is not drawn over its children", async (t) => {
  const tag = (type, label, y, height, inner = "") =>
    `<XCUIElementType${type} type="XCUIElementType${type}" name="${label}" label="${label}" x="0" y="${y}" width="400" height="${height}">${inner}</XCUIElementType${type}>`;
  const leaves =
    tag("StaticText", "Total", 100, 40) + tag("Other", "Pay", 140, 40);
  const inner = tag(
    "Other",
    "Total Pay",
    100,
    80,
    tag("Other", "", 100, 80, leaves),
  );
  const outer = tag("Other", "Total Pay", 100, 80, inner);
  const xml = `<AppiumAUT>${tag("Application", "Shop", 0, 800, outer)}</AppiumAUT>`;
  const { url } = await farm.inspect(await farm.write("ios.xml", xml));
  const tab = await open(t, { url });
  await tab.sees(".drawing", "Pay");
  const drawn = await tab.page.locator(".drawing span").allTextContents();
  assert.deepEqual(drawn.filter(Boolean), ["Total", "Pay"]);

  await tab.page.fill("#search", "@e1");
  await tab.sees("#found[data-kind=none]", "not of a saved screen");
});

test("a tree of 3,001 nodes keeps few rows in the DOM", async (t) => {
  const cells = Array.from({ length: 3000 }, (_, i) => {
    const [x, y] = [(i % 30) * 36, Math.floor(i / 30) * 24];
    return `<node class="Button" text="Cell ${i} é😀" bounds="[${x},${y}][${x + 36},${y + 24}]"/>`;
  });
  const xml = `<hierarchy><node class="Grid" bounds="[0,0][1080,2400]">${cells.join("")}</node></hierarchy>`;
  const { url } = await farm.inspect(await farm.write("big.xml", xml));
  const tab = await open(t, { url });
  await tab.sees("#caption", "3001 nodes");
  await tab.keys("e", "End");
  await tab.sees("#locator", "Cell 2999 é😀");
  assert.ok((await tab.page.getByRole("treeitem").count()) < 80);
  await tab.page.fill("#search", "text=Cell 1500");
  await tab.sees(".row.match", "Cell 1500");
  await tab.page.fill("#search", "text=Cell");
  await tab.sees("#found", "3000 matches, the first 500 marked");
});
