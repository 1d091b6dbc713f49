// The actions that succeeded, as a file for `uiwire batch`.
import { Problem } from "./api.js";
import { byId, download, inputById, isPressed, make, onToggle } from "./dom.js";
import { copy, toast } from "./notices.js";

/**
 * `step` never holds a password; `revealed` is the same step with it.
 * @typedef {{label: string, step: object, secret?: boolean, revealed?: object}} Entry
 */

const MOST_STEPS = 100;
const PLACEHOLDER = "<password>";

export class Recording {
  /** @type {Entry[]} */
  #entries = JSON.parse(sessionStorage.getItem("recording") ?? "[]");
  #reveal = inputById("include-passwords");

  constructor() {
    onToggle(byId("record"), () => this.#draw());
    this.#reveal.onchange = () => this.#draw();
    byId("copy-batch").onclick = () => copy(this.#file(), "the batch");
    byId("save-batch").onclick = () => download("recording.json", this.#file());
    byId("clear-batch").onclick = () => {
      this.#entries = [];
      this.#draw();
    };
    this.#draw();
  }

  get isOn() {
    return isPressed(byId("record"));
  }

  /**
   * @param {string} label @param {Record<string, {text?: string}>} action
   * @param {boolean} secret
   */
  addAction(label, action, secret) {
    const [[kind, fields]] = Object.entries(action);
    const step = { act: { action } };
    if (secret && fields.text) {
      const masked = { [kind]: { ...fields, text: PLACEHOLDER } };
      const safe = { act: { action: masked } };
      this.#add({ label, secret, step: safe, revealed: step });
    } else {
      const text = "text" in fields ? ` ${JSON.stringify(fields.text)}` : "";
      this.#add({ label: label + text, step });
    }
  }

  /** @param {string} locator */
  addWait(locator) {
    const until = [{ selector: { locator }, condition: "CONDITION_VISIBLE" }];
    this.#add({ label: `Wait for ${locator}`, step: { wait_for: { until } } });
  }

  /** @param {Entry} entry */
  #add(entry) {
    if (this.#entries.length >= MOST_STEPS) {
      toast(
        new Problem(
          "That step was not recorded",
          `A batch holds ${MOST_STEPS} steps. Download this one, and clear it.`,
        ),
      );
      return;
    }
    this.#entries.push(entry);
    this.#draw();
    byId("steps").scrollTop = byId("steps").scrollHeight;
  }

  /** @param {Entry} entry */
  #stepOf(entry) {
    return (this.#reveal.checked && entry.revealed) || entry.step;
  }

  #file() {
    const lines = this.#entries.map(
      (entry) => `    ${JSON.stringify(this.#stepOf(entry))}`,
    );
    // On the slow driver, a long flow outlasts the default of 120 s.
    return `{\n  "timeout": "600s",\n  "steps": [\n${lines.join(",\n")}\n  ]\n}\n`;
  }

  #draw() {
    const entries = this.#entries;
    // Survives a reload, but for the passwords: browsers write this to disk.
    sessionStorage.setItem(
      "recording",
      JSON.stringify(
        entries.map((entry) => ({ ...entry, revealed: undefined })),
      ),
    );
    const hasSecrets = entries.some((entry) => entry.secret);
    if (!hasSecrets) this.#reveal.checked = false;
    byId("passwords").hidden = !hasSecrets;
    byId("no-steps").hidden = entries.length > 0;
    byId("no-steps").textContent = this.isOn
      ? "Recording. Tap, type or swipe to add a step."
      : "Press Record to keep what you do as a batch file.";
    byId("batch-buttons").hidden = entries.length === 0;
    byId("steps").replaceChildren(
      ...entries.map((entry, at) => {
        const remove = make("button", "quiet", "×");
        remove.ariaLabel = `Remove step ${at + 1}`;
        remove.onclick = () => {
          entries.splice(at, 1);
          this.#draw();
          byId("record").focus();
        };
        const masked = this.#stepOf(entry) === entry.step;
        const note = masked ? "password left out" : "password included";
        const chip = entry.secret && make("span", "chip warn", note);
        return make("li", "", make("span", "", entry.label, " ", chip), remove);
      }),
    );
  }
}
