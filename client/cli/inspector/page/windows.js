// The screen's windows, and the keyboard among them.
import { call, Latest, MAX_REPLY_BYTES } from "./api.js";
import { byId, make, setChildren } from "./dom.js";
import { outline } from "./picture.js";
import { encloses } from "./screen.js";

/** @import {Screen, UiWindow} from "./screen.js" */
/** @import {Point, Target} from "./types.js" */

/** @param {UiWindow} window */
const kindOf = ({ kind }) => kind.replace("WINDOW_KIND_", "").toLowerCase();

export class Windows {
  #latest = new Latest();
  /** @type {Screen | undefined} */ #screen;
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

  /** Called after each read. @param {Screen} [screen] @param {Target} [target] */
  async show(screen, target) {
    const signal = this.#latest.restart();
    if (screen !== this.#screen) {
      this.#screen = screen;
      this.#draw(screen?.windows ?? []);
    } else if (target && screen?.nodes.some((node) => node.focused)) {
      // Android's keyboard comes and goes with no change in the tree.
      const request = {
        ...target,
        max_age: "2s",
        max_reply_bytes: MAX_REPLY_BYTES,
      };
      // The next read reports a failure.
      const dump = await call("UiService/Dump", request, signal).catch(
        () => {},
      );
      if (dump && "windows" in dump && !signal.aborted) {
        this.#draw(/** @type {UiWindow[]} */ (dump.windows));
      }
    }
  }

  /** @param {UiWindow[]} windows */
  #draw(windows) {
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
