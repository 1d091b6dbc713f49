// The selected element's locator and attributes.
import { byId, make, setChildren, setText, terms } from "./dom.js";
import { copy } from "./notices.js";
import { shortClass } from "./screen.js";

/** @import {Screen, UiNode} from "./screen.js" */

const FLAGS = /** @type {const} */ ([
  "clickable",
  "long_clickable",
  "checkable",
  "checked",
  "focused",
  "selected",
  "scrollable",
  "password",
]);

const raw = /** @type {HTMLDetailsElement} */ (byId("raw"));
byId("copy-locator").onclick = () =>
  copy(byId("locator").textContent, "the locator");

/**
 * @param {Screen | undefined} screen @param {UiNode | undefined} node
 * @param {boolean} lost Whether a selected element has left the screen.
 */
export function showDetails(screen, node, lost) {
  byId("element").hidden = !node;
  byId("no-element").hidden = Boolean(node);
  setText(byId("element-name"), node ? shortClass(node) : "Element");
  setText(
    byId("no-element"),
    lost
      ? "The selected element is not on this screen."
      : "Select an element in the picture or the tree.",
  );
  if (!screen || !node) return;

  setText(byId("locator"), node.locator);
  const b = node.bounds;
  setChildren(
    byId("attributes"),
    terms([
      ["text", node.text],
      ["content_desc", node.content_desc],
      ["hint", node.hint],
      ["resource_id", node.resource_id],
      ["role", node.role],
      ["class_name", node.class_name],
      ["package", node.package],
      ["bounds", b ? `[${b.left},${b.top}][${b.right},${b.bottom}]` : ""],
      ["size", b ? `${b.right - b.left} × ${b.bottom - b.top}` : ""],
    ]),
  );
  const chip = (/** @type {string} */ text, tone = "") =>
    make("li", `chip ${tone}`, text);
  setChildren(byId("flags"), [
    node.visible ? chip("visible") : chip("not visible", "warn"),
    node.enabled ? chip("enabled") : chip("disabled", "warn"),
    ...FLAGS.filter((flag) => node[flag]).map((flag) => chip(flag)),
  ]);

  // Parsing the XML is left until someone looks.
  const showRaw = () => {
    if (!raw.open) return;
    setChildren(byId("raw-attributes"), terms(screen.rawAttributes(node)));
  };
  raw.ontoggle = showRaw;
  showRaw();
}
