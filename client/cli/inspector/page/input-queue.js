// Sends input in order, and stops at the first failure.
import { call, Problem } from "./api.js";
import { toast } from "./notices.js";

/** @import {Recording} from "./recording.js" */
/** @import {Screen, UiNode} from "./screen.js" */
/** @import {Point, Target} from "./types.js" */
/**
 * @typedef {{target?: object, point?: Point, to_point?: Point, hold?: string,
 *   direction?: string, key?: string, text?: string, checked?: boolean,
 *   await_focus?: object}} Fields
 * @typedef {Record<string, Fields>} Action
 *
 * With no `action`, it is a wait for `node`, which is only recorded. `label`
 * never holds typed text. `onStart` runs when it is too late to change `action`.
 * @typedef {{label: string, action?: Action, screen?: Screen, node?: UiNode,
 *   onStart?: () => void}} Input
 */

export class InputQueue {
  onFailure = () => {};
  /** @type {{input: Input, target: Target, recorded: boolean}[]} */
  #queue = [];
  #recording;
  #acted;

  /** @param {Recording} recording @param {() => void} acted */
  constructor(recording, acted) {
    this.#recording = recording;
    this.#acted = acted;
  }

  /** @param {Target} target @param {Input} input */
  add(target, input) {
    const recorded = this.#recording.isOn || !input.action;
    if (this.#queue.push({ input, target, recorded }) === 1) this.#run();
  }

  async #run() {
    for (; this.#queue.length; this.#queue.shift()) {
      const { input, target, recorded } = this.#queue[0];
      try {
        const secret = await this.#send(target, input);
        if (recorded) await this.#recording.add(input, secret);
      } catch (error) {
        this.#fail(Problem.from(error));
      }
    }
  }

  /**
   * @param {Target} target @param {Input} input
   * @returns {Promise<boolean>} Whether any text may have been a password.
   */
  async #send(target, { label, action, node, onStart }) {
    if (!action) return false;
    onStart?.();
    toast({ title: `${label}…` }, true);
    const request = { ...target, action, idempotency_key: crypto.randomUUID() };
    const reply = await call("UiService/Act", request).finally(this.#acted);
    const unverified = reply.unverified.join(", ");
    toast({
      title: reply.summary,
      message: unverified && `Not verified: ${unverified}`,
    });
    const field = reply.element ?? node;
    return !field || field.password || Boolean(node?.password);
  }

  /** What waits behind a failure was meant for another screen.
   * @param {Problem} problem */
  #fail({ title, message, remedy }) {
    const dropped = this.#queue.splice(1).map(({ input }) => input.label);
    const note = dropped.length && `Not sent after this: ${dropped.join("; ")}`;
    const lines = [message, note].filter(Boolean);
    toast(new Problem(title, lines.join("\n"), remedy));
    this.onFailure();
  }
}
