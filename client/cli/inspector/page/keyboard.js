// In Interact mode, the computer's keyboard types on the device.
import { byId, isPressed, isTextBox } from "./dom.js";

/** @import {Fields, Input} from "./input-queue.js" */
/** @import {UiNode} from "./screen.js" */

export class Keyboard {
  /** Text that still waits its turn, and so can grow. @type {Fields | undefined} */
  #waiting;
  /** @type {UiNode | undefined} */ #tapped;
  #stopped = false;
  #send;

  /** @param {(input: Input) => void} send */
  constructor(send) {
    this.#send = send;
    addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("paste", (event) => {
      const text = event.clipboardData?.getData("text");
      if (text && this.#isForDevice(event)) this.#type(text);
    });
  }

  /** Other input was queued. @param {UiNode} [tapped] The field that it taps. */
  restart(tapped) {
    this.#waiting = undefined;
    this.#tapped = tapped;
    this.#setStopped(false);
  }

  /** After a failure, the rest of a word could land in the wrong field. */
  stop() {
    this.#setStopped(true);
  }

  /** @param {boolean} stopped */
  #setStopped(stopped) {
    this.#stopped = stopped;
    byId("keys-note").textContent = stopped
      ? "Keys are not being sent, as input failed. Click a field to go on."
      : "Keys go to the device. Esc leaves Interact.";
  }

  /** @param {Event} event */
  #isForDevice({ target, defaultPrevented }) {
    return (
      isPressed(byId("interact")) &&
      !this.#stopped &&
      !defaultPrevented &&
      !document.querySelector("dialog[open]") &&
      !isTextBox(/** @type {Element} */ (target))
    );
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    const chord = event.ctrlKey || event.metaKey;
    if (chord && !event.getModifierState("AltGraph")) return;
    if (!this.#isForDevice(event)) return;
    const target = /** @type {Element} */ (event.target);
    const pressesControl = key === "Enter" || key === " ";
    if (pressesControl && target.matches("button, summary, input")) return;
    if ([...key].length === 1) this.#type(key);
    else if (key === "Enter" || key === "Backspace") this.#press(event);
    else return;
    event.preventDefault();
    byId("frame").focus();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    // A held key would queue presses faster than a phone takes them.
    if (event.repeat) return;
    const key = event.key.toLowerCase();
    this.#waiting = undefined;
    this.#send({ label: `Press ${key}`, action: { press: { key } } });
  }

  /** @param {string} text */
  #type(text) {
    if (this.#waiting) {
      this.#waiting.text += text;
      return;
    }
    const node = this.#tapped;
    const type = { text, await_focus: node && { locator: node.locator } };
    // Typing may change the words that the field's locator has.
    this.#tapped = undefined;
    this.#waiting = type;
    const onStart = () => {
      if (this.#waiting === type) this.#waiting = undefined;
    };
    this.#send({ label: "Type", action: { type }, node, onStart });
  }
}
