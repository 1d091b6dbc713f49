// Names an element in a flow's selectors, which are not locators.
import { call, MAX_REPLY_BYTES } from "./api.js";
import { captionOf } from "./follow.js";
import { lineage, shortId, wordsOf } from "./screen.js";

/** @import {Screen, UiNode} from "./screen.js" */
/**
 * @typedef {{id?: string, text?: string, width?: number, height?: number,
 *   childOf?: FlowSelector, containsChild?: FlowSelector, index?: number,
 *   checked?: boolean, point?: string}} FlowSelector
 */

const MOST_MATCHES = 500;

/** @param {string} text */
const asPattern = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The node's own marks, the most lasting first. @param {UiNode} node */
function marksOf(node) {
  // A field's text is whatever was last typed.
  const isField = node.role === "input" || node.role === "password";
  const words = isField ? node.hint || node.content_desc : wordsOf(node);
  // On iOS the id may be only a copy of the words.
  const id = shortId(node) !== words && asPattern(shortId(node));
  const text = words.length <= 200 && asPattern(words);
  /** @type {FlowSelector[]} */ const marks = [];
  if (id) marks.push({ id });
  if (text) marks.push({ text });
  if (id && text) marks.push({ id, text });
  const b = node.bounds;
  if (b && !marks.length) {
    marks.push({ width: b.right - b.left, height: b.bottom - b.top });
  }
  return marks;
}

/** The selectors to try, the best first. @param {UiNode} node */
function candidatesFor(node) {
  const marks = marksOf(node);
  const caption = captionOf(node);
  if (!caption) return marks;
  const ancestors = lineage(node);
  /** @type {FlowSelector} */ let row = { text: asPattern(wordsOf(caption)) };
  for (const part of lineage(caption)) {
    if (part === node) return marks[0]?.width ? [row] : [...marks, row];
    if (ancestors.includes(part)) break;
    row = { containsChild: row };
  }
  const inRow = marks.map((mark) => ({ ...mark, childOf: row }));
  return marks[0]?.width ? inRow : [...marks, ...inRow];
}

/** As `uiwire flow run` reads it. @param {FlowSelector} keys @returns {object} */
function toSelector({ id, text, width, height, childOf, containsChild }) {
  const relations = Object.entries({
    RELATION_KIND_WITHIN_FIRST: childOf,
    RELATION_KIND_PARENT_OF: containsChild,
  }).flatMap(([kind, other]) =>
    other ? [{ kind, selector: toSelector(other) }] : [],
  );
  return {
    id_pattern: id,
    text_pattern: text,
    size: width ? { width, height } : undefined,
    innermost: Boolean(id || text || width),
    min_visible_percent: 10,
    relations,
  };
}

/** @param {FlowSelector} keys @param {Screen} screen */
async function matchesOf(keys, screen) {
  const request = {
    selector: { ...toSelector(keys), all_windows: true },
    saved_dump: screen.savedDump,
    include_locators: true,
    limit: MOST_MATCHES,
    max_reply_bytes: MAX_REPLY_BYTES,
  };
  // A selector that cannot be checked is not used.
  return call("UiService/Find", request).then(
    ({ elements }) => elements,
    () => [],
  );
}

/**
 * A selector that the service matches to the node alone. Failing that it has
 * an `index`, or is only a `point`.
 * @param {UiNode} node @param {Screen} screen @returns {Promise<FlowSelector>}
 */
export async function flowSelectorOf(node, screen) {
  let byIndex;
  for (const keys of candidatesFor(node)) {
    const matches = await matchesOf(keys, screen);
    const index = matches
      .sort(({ bounds: a }, { bounds: b }) =>
        a && b ? a.top - b.top || a.left - b.left : 0,
      )
      .findIndex(({ locator }) => locator === node.locator);
    if (index < 0) continue;
    if (matches.length === 1) return keys;
    byIndex ??= { ...keys, index };
  }
  const { left = 0, top = 0, right = 0, bottom = 0 } = node.bounds ?? {};
  return byIndex ?? { point: `${(left + right) >> 1},${(top + bottom) >> 1}` };
}
