// The input that succeeded, as a list of steps to save as a flow or a batch.
import { Problem } from "./api.js";
import { batchFile } from "./batch-file.js";
import { byId, download, inputById, isPressed, make, onToggle } from "./dom.js";
import { flowFile, isByPosition, variableOf } from "./flow-file.js";
import { flowSelectorOf } from "./flow-selector.js";
import { copy, toast } from "./notices.js";

/** @import {FlowSelector} from "./flow-selector.js" */
/** @import {Fields, Input} from "./input-queue.js" */
/**
 * `kind` is an action's name, or "wait". The text of a `secret` step is in
 * `password` alone. `oldLength` is that of the text that its field held.
 * @typedef {{label: string, kind: string, fields: Fields, app?: string,
 *   selector?: FlowSelector, oldLength: number, optional?: boolean,
 *   secret?: boolean, password?: string}} Step
 */

const MOST_STEPS = 100;

/** @param {Step | undefined} step */
const isKeystrokes = (step) => step?.kind === "type" && !step.fields.target;

/** @param {Step} step */
const textOf = (step) => (step.secret ? step.password : step.fields.text);

/** @param {Step} step @param {string} text */
function setTextOf(step, text) {
  if (step.secret) step.password = text;
  else step.fields.text = text;
}

export class Recording {
  /** @type {Step[]} */
  #steps = JSON.parse(sessionStorage.getItem("steps") ?? "[]");
  /** What Clear removed, until the next step. @type {Step[]} */ #cleared = [];
  #reveal = inputById("include-passwords");
  #format = inputById("format");

  constructor() {
    onToggle(byId("record"), () => this.#draw());
    this.#format.value = sessionStorage.getItem("format") ?? "flow";
    this.#format.onchange = () => this.#draw();
    this.#reveal.onchange = () => this.#draw();
    byId("copy-steps").onclick = () =>
      copy(this.#file(), `the ${this.#format.value}`);
    byId("save-steps").onclick = () =>
      download(`recording.${this.#isFlow ? "yaml" : "json"}`, this.#file());
    byId("clear-steps").onclick = () => {
      this.#cleared = this.#steps.splice(0);
      this.#draw();
      byId("undo-clear").focus();
    };
    byId("undo-clear").onclick = () => {
      this.#steps = this.#cleared.splice(0);
      this.#draw();
      byId("clear-steps").focus();
    };
    this.#draw();
  }

  get isOn() {
    return isPressed(byId("record"));
  }

  get #isFlow() {
    return this.#format.value === "flow";
  }

  /** @param {Input} input @param {boolean} secret Whether its text is. */
  async add({ label, action, screen, node }, secret) {
    const [[kind, { text, ...fields }]] = Object.entries(
      action ?? { wait: { target: { locator: node?.locator } } },
    );
    /** @type {Step} */
    const step = {
      label,
      kind,
      fields,
      app: node?.package || screen?.nodes[0]?.package,
      oldLength: node?.text.length ?? 0,
      secret: secret && text !== undefined,
    };
    if (text !== undefined) setTextOf(step, text);
    if (fields.target && node && screen) {
      step.selector = await flowSelectorOf(node, screen);
    }
    if (!this.#joinKeystrokes(step)) this.#append(step);
    this.#draw();
    byId("steps").scrollTop = byId("steps").scrollHeight;
  }

  /** Makes one step of keys typed in a row. @param {Step} step */
  #joinKeystrokes(step) {
    const last = this.#steps.at(-1);
    const before = last && isKeystrokes(last) && textOf(last);
    if (!before) return false;
    if (step.fields.key === "backspace") {
      setTextOf(last, [...before].slice(0, -1).join(""));
      if (!textOf(last)) this.#steps.pop();
      return true;
    }
    if (!isKeystrokes(step)) return false;
    last.secret ||= step.secret;
    last.fields.text = undefined;
    setTextOf(last, before + textOf(step));
    return true;
  }

  /** @param {Step} step */
  #append(step) {
    if (this.#steps.length >= MOST_STEPS) {
      toast(
        new Problem(
          "That step was not recorded",
          `A recording holds ${MOST_STEPS} steps. Download this one, and clear it.`,
        ),
      );
      return;
    }
    this.#steps.push(step);
    this.#cleared = [];
  }

  #file() {
    return this.#isFlow
      ? flowFile(this.#steps)
      : batchFile(this.#steps, this.#reveal.checked);
  }

  #draw() {
    const steps = this.#steps;
    // Survives a reload, but for the passwords: browsers write this to disk.
    const stored = steps.map((step) => ({ ...step, password: undefined }));
    sessionStorage.setItem("steps", JSON.stringify(stored));
    sessionStorage.setItem("format", this.#format.value);
    const hasPasswords = steps.some((step) => step.password);
    if (!hasPasswords) this.#reveal.checked = false;
    byId("passwords").hidden = !hasPasswords || this.#isFlow;
    byId("no-steps").hidden = steps.length > 0;
    byId("no-steps").textContent = this.isOn
      ? "Recording. Tap, type or swipe to add a step."
      : "Press Record to keep what you do as a flow or a batch.";
    byId("step-buttons").hidden = steps.length === 0;
    byId("undo-clear").hidden = this.#cleared.length === 0;
    byId("steps").replaceChildren(
      ...steps.map((step, at) => this.#rowOf(step, at)),
    );
  }

  /** How the file differs from what was done. @param {Step} step */
  #notesOn(step) {
    if (this.#isFlow) {
      return [
        step.secret && variableOf(step, this.#steps),
        isByPosition(step) && "by position",
      ];
    }
    const included = this.#reveal.checked && step.password;
    return [step.secret && `password ${included ? "included" : "left out"}`];
  }

  /** @param {Step} step @param {number} at */
  #rowOf(step, at) {
    const optional = make("button", "quiet lamp", "Optional");
    optional.ariaLabel = `Step ${at + 1} is optional`;
    optional.ariaPressed = String(Boolean(step.optional));
    optional.onclick = () => {
      step.optional = !step.optional;
      this.#draw();
      byId("steps").children[at].querySelector("button")?.focus();
    };
    const remove = make("button", "quiet", "×");
    remove.ariaLabel = `Remove step ${at + 1}`;
    remove.onclick = () => {
      this.#steps.splice(at, 1);
      this.#draw();
      byId("record").focus();
    };
    const { text } = step.fields;
    const words = `${step.label} ${text ? JSON.stringify(text) : ""}`;
    const chips = this.#notesOn(step).map(
      (note) => note && make("span", "chip warn", note),
    );
    return make("li", "", make("span", "", words, ...chips), optional, remove);
  }
}
