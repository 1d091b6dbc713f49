// The hierarchy as an ARIA tree. Only the rows in view are in the DOM.
import { byId, make } from "./dom.js";
import { lineage, shortClass, shortId, wordsOf } from "./screen.js";

/** @import {Screen, UiNode} from "./screen.js" */

const ROW_HEIGHT = 24;
const INDENT = 12;
const SPARE_ROWS = 10;
// What stays in view of the deepest row, beyond its indent.
const LABEL_WIDTH = 260;

export class Tree {
  #box = byId("tree");
  #sheet = byId("rows");
  /** @type {Screen | undefined} */ #screen;
  /** @type {UiNode | undefined} */ #selected;
  /** @type {UiNode[]} */ #rows = [];
  /** @type {Set<UiNode>} */ #matches = new Set();
  /** By path, which outlasts a refresh. @type {Set<string>} */
  #collapsed = new Set();
  /** @type {Map<UiNode, HTMLElement>} */ #drawn = new Map();
  #select;

  /** @param {{select(node: UiNode): void, hover(node?: UiNode): void}} on */
  constructor(on) {
    this.#select = on.select;
    const box = this.#box;
    box.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(box);
    box.onkeydown = (event) => this.#onKey(event);
    box.onpointerleave = () => on.hover();
    this.#sheet.onpointermove = (event) => on.hover(this.#nodeAt(event));
    // Not on click: a refresh between press and release would swallow that.
    this.#sheet.onmousedown = (event) => {
      const node = this.#nodeAt(event);
      if (!node || event.button !== 0) return;
      event.preventDefault();
      box.focus();
      const onArrow = /** @type {Element} */ (event.target).matches(".arrow");
      if (onArrow || event.detail === 2) this.#toggle(node);
      on.select(node);
    };
  }

  /** @param {MouseEvent} event @returns {UiNode | undefined} */
  #nodeAt(event) {
    const y = event.y - this.#sheet.getBoundingClientRect().top;
    return this.#rows[Math.floor(y / ROW_HEIGHT)];
  }

  /** @param {Screen | undefined} screen */
  show(screen) {
    this.#screen = screen;
    this.#layOut();
  }

  /** @param {UiNode | undefined} node */
  markSelected(node) {
    this.#selected = node;
    this.#draw();
  }

  /** @param {UiNode[]} nodes */
  markMatches(nodes) {
    this.#matches = new Set(nodes);
    this.#draw();
  }

  /** Opens the node's ancestors, and scrolls to it. @param {UiNode} node */
  reveal(node) {
    for (const { path } of lineage(node.parent)) this.#collapsed.delete(path);
    this.#layOut();
    const box = this.#box;
    const top = this.#rows.indexOf(node) * ROW_HEIGHT;
    const left = node.depth * INDENT;
    box.scrollTo(
      Math.min(
        left,
        Math.max(box.scrollLeft, left + LABEL_WIDTH - box.clientWidth),
      ),
      Math.min(
        top,
        Math.max(box.scrollTop, top + 2 * ROW_HEIGHT - box.clientHeight),
      ),
    );
    this.#draw();
  }

  /** @param {UiNode} node */
  #isOpen(node) {
    return node.children.length > 0 && !this.#collapsed.has(node.path);
  }

  /** @param {UiNode} node */
  #toggle(node) {
    if (this.#isOpen(node)) this.#collapsed.add(node.path);
    else this.#collapsed.delete(node.path);
    this.#layOut();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const rows = this.#rows;
    const node = this.#selected;
    const at = node ? rows.indexOf(node) : -1;
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT) - 1;
    const go = (/** @type {number} */ to) => {
      const next = rows[Math.max(0, Math.min(rows.length - 1, to))];
      if (next) this.#select(next);
    };
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowDown: () => go(at + 1),
      ArrowUp: () => go(at - 1),
      PageDown: () => go(at + page),
      PageUp: () => go(at - page),
      Home: () => go(0),
      End: () => go(rows.length),
      Enter: () => node && this.#toggle(node),
      ArrowRight: () => {
        if (!node || this.#isOpen(node)) go(at + 1);
        else this.#toggle(node);
      },
      ArrowLeft: () => {
        if (node && this.#isOpen(node)) this.#toggle(node);
        else if (node?.parent) this.#select(node.parent);
      },
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  }

  #layOut() {
    this.#rows = [];
    let closedAt = Infinity;
    let deepest = 0;
    for (const node of this.#screen?.nodes ?? []) {
      if (node.depth > closedAt) continue;
      closedAt = this.#isOpen(node) ? Infinity : node.depth;
      deepest = Math.max(deepest, node.depth);
      this.#rows.push(node);
    }
    this.#sheet.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#sheet.style.minWidth = `${deepest * INDENT + LABEL_WIDTH}px`;
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.#box;
    const first = scrollTop / ROW_HEIGHT - SPARE_ROWS;
    const last = (scrollTop + clientHeight) / ROW_HEIGHT + SPARE_ROWS;
    const drawn = new Map();
    for (const [at, node] of this.#rows.entries()) {
      // aria-activedescendant needs its row even when that is out of view.
      if ((at < first || at > last) && node !== this.#selected) continue;
      const row = this.#drawn.get(node) ?? this.#newRow(node);
      row.style.top = `${at * ROW_HEIGHT}px`;
      row.ariaSelected = String(node === this.#selected);
      if (node.children.length) row.ariaExpanded = String(this.#isOpen(node));
      row.classList.toggle("match", this.#matches.has(node));
      drawn.set(node, row);
    }
    for (const [node, row] of this.#drawn) if (!drawn.has(node)) row.remove();
    let next = this.#sheet.firstChild;
    for (const row of drawn.values()) {
      if (row === next) next = row.nextSibling;
      else this.#sheet.insertBefore(row, next);
    }
    this.#drawn = drawn;
    const active = drawn.get(this.#selected);
    if (active) this.#box.setAttribute("aria-activedescendant", active.id);
    else this.#box.removeAttribute("aria-activedescendant");
  }

  /** @param {UiNode} node */
  #newRow(node) {
    const words = wordsOf(node).slice(0, 200);
    const row = make(
      "div",
      node.visible ? "row" : "row unseen",
      make("span", "arrow"),
      make("span", "class", shortClass(node)),
      words && make("bdi", node.text ? "words" : "words label", words),
      node.resource_id && make("bdi", "id", shortId(node)),
    );
    row.id = `node-${node.index}`;
    row.role = "treeitem";
    row.ariaLevel = String(node.depth + 1);
    row.ariaPosInSet = String(node.position);
    row.ariaSetSize = String(
      (node.parent?.children ?? this.#screen?.roots)?.length,
    );
    row.style.paddingLeft = `${4 + node.depth * INDENT}px`;
    return row;
  }
}
