// The screen's windows, and the keyboard among them.
import { byId, make, setChildren } from "./dom.js";
import { outline } from "./picture.js";
import { encloses } from "./screen.js";

/** @import {Point, UiWindow} from "./types.js" */

/** @param {UiWindow} window */
const kindOf = ({ kind }) => kind.replace("WINDOW_KIND_", "").toLowerCase();

export class Windows {
  /** @type {UiWindow[]} */ #windows = [];

  constructor() {
    const list = byId("windows");
    list.onpointerover = ({ target }) => {
      const at = [...list.children].indexOf(/** @type {Element} */ (target));
      outline("hovered", [this.#windows[at]]);
    };
    list.onpointerleave = () => outline("hovered", []);
  }

  get #keyboard() {
    return this.#windows.find((window) => kindOf(window) === "keyboard");
  }

  /** @param {Point} point */
  isOnKeyboard(point) {
    return encloses(this.#keyboard?.bounds, point);
  }

  /** @param {UiWindow[]} windows */
  show(windows) {
    this.#windows = windows.toSorted((a, b) => a.layer - b.layer);
    const chips = this.#windows.map((window) => {
      const kind = kindOf(window);
      const name = kind === "app" ? window.package || kind : kind;
      const chip = make("li", window.active ? "chip running" : "chip", name);
      const b = window.bounds;
      chip.title = [
        `${window.active ? "The active " : ""}${kind} window`,
        window.package,
        b && `[${b.left},${b.top}][${b.right},${b.bottom}]`,
      ]
        .filter(Boolean)
        .join("\n");
      return chip;
    });
    setChildren(byId("windows"), chips);
    outline("keyboard", [this.#keyboard]);
    byId("hide-keyboard").toggleAttribute("disabled", !this.#keyboard);
  }
}
