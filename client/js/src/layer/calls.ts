// Aims calls at one phone, and notes what a test's fixture must know of them.

import { setMaxListeners } from "node:events";
import type { Client, Fields } from "../client.js";
import { requireWhole } from "../errors.js";
import * as v1 from "../generated/index.uiwire.v1.js";
import { retry } from "../retry.js";
import { asPhoneError, hasReason, PhoneError } from "./error.js";
import type { Hold } from "./lease.js";
import type { PhoneOptions } from "./options.js";
import { duration } from "./values.js";

const MAX_REPLY_BYTES = 64 << 20;
const MAX_FAILURES = 100;
const FRAME_MS = 16;
const ABANDONED = new Error("the test ended during this call");

type Call<Reply> = (
  client: Client,
  options: { signal: AbortSignal },
) => Promise<Reply>;

interface Caveats {
  unverified?: string[];
  summary?: string;
  closeCall?: boolean;
}

export class Calls {
  /** Whether input was sent since the check for crashes last looked. */
  acted = false;
  readonly opened = new Set<string>();
  closeCalls = 0;
  /** The latest, since a test's framework keeps only their messages. */
  readonly failures: PhoneError[] = [];
  /** The last call got no answer, so waiting for the service again would not help. */
  gone = false;
  pending = 0;

  readonly #hold: Hold;
  readonly #options: PhoneOptions;
  #running = controller();
  #closed = false;
  /** Unset once another call has begun. */
  #lastAction?: { began: number; returned: number };

  constructor(hold: Hold, options: PhoneOptions) {
    this.#hold = hold;
    this.#options = options;
  }

  get hold(): Hold {
    return this.#hold;
  }

  get options(): PhoneOptions {
    return this.#options;
  }

  get timeout(): number {
    return this.#options.timeout ?? 10_000;
  }

  /** The fields of a request that is a task. */
  get task(): { labels?: Record<string, string>; evidence?: v1.Evidence } {
    const { labels, evidence } = this.#options;
    return { labels, evidence: evidence ? v1.Evidence.ON_FAILURE : undefined };
  }

  /** Ends the calls under way, and leaves them unsettled, since nobody is left to handle a rejection. */
  abandon(): void {
    this.#running.abort(ABANDONED);
    this.#running = controller();
  }

  close(): void {
    this.#closed = true;
    this.#running.abort(
      new Error("the phone was closed during this call: await each call"),
    );
  }

  /** The reply, or a PhoneError. */
  async send<Reply>(call: Call<Reply>): Promise<Reply> {
    if (this.#closed) throw new Error("the phone is closed");
    const { signal } = this.#running;
    this.pending++;
    this.#lastAction = undefined;
    try {
      const reply = await call(this.#hold.client, { signal });
      this.gone = false;
      return reply;
    } catch (cause) {
      if (signal.reason === ABANDONED) return new Promise(() => {});
      const error = asPhoneError(cause);
      this.gone = hasReason(error, "");
      if (
        error instanceof PhoneError &&
        this.failures.push(error) > MAX_FAILURES
      )
        this.failures.shift();
      throw error;
    } finally {
      this.pending--;
    }
  }

  /** As `send`, for a stream, which the client does not repeat. It must only read, or have a key. */
  stream<Reply>(call: Call<Reply>): Promise<Reply> {
    return this.send((client, options) =>
      retry(() => call(client, options), options.signal),
    );
  }

  warn(message: string): void {
    if (this.#options.onWarning) this.#options.onWarning(message);
    else process.emitWarning(message, "UnverifiedWarning");
  }

  /** Passes on what a success says besides. */
  noted<Reply extends Caveats>(reply: Reply, summary = reply.summary): Reply {
    if (reply.closeCall) this.closeCalls++;
    if (reply.unverified?.length)
      this.warn(`Not verified: ${reply.unverified.join(", ")} (${summary})`);
    return reply;
  }

  async act(
    action: Fields<v1.UiAction>,
    timeout = this.timeout,
  ): Promise<v1.ActResponse> {
    const request = {
      action,
      readyTimeout: duration(timeout),
      devtools: this.#options.devtools,
      ...this.task,
    };
    this.acted = true;
    const mine = { began: performance.now(), returned: -Infinity };
    const reply = await this.send(({ ui }, options) => {
      this.#lastAction = mine;
      return ui.act(request, options);
    });
    mine.returned = performance.now();
    this.#noteApp(action);
    return this.noted(reply);
  }

  /** Straight after an action, a capture that the action took may answer. */
  expect(
    until: Fields<v1.Expectation>,
    timeout?: number,
  ): Promise<v1.WaitResult> {
    const [action, now] = [this.#lastAction, performance.now()];
    const follows =
      action &&
      now - action.returned <= FRAME_MS &&
      // An older capture would count a change, or a stillness, from before now.
      until.condition !== v1.Condition.IDLE;
    const maxAge = follows ? now - action.began : undefined;
    return this.wait([until], timeout, maxAge);
  }

  /** After a restart the wait begins again, with its whole timeout. */
  async wait(
    until: Fields<v1.Expectation>[],
    timeout = this.timeout,
    maxAge?: number,
  ): Promise<v1.WaitResult> {
    const request = {
      until,
      maxAge: duration(maxAge),
      timeout: duration(timeout),
      devtools: this.#options.devtools,
      ...this.task,
    };
    return this.noted(
      await this.send(({ ui }, options) => ui.waitFor(request, options)),
    );
  }

  async find(
    selector: v1.Selector,
    limit: number,
    timeout = this.timeout,
  ): Promise<v1.FindResponse> {
    const request = {
      selector,
      limit,
      whole: true,
      timeout: duration(timeout),
      devtools: this.#options.devtools,
    };
    const found = await this.send(async ({ ui }, options) =>
      requireWhole(await ui.find(request, options)),
    );
    return this.noted(found, `found ${found.matchCount}`);
  }

  /** At full size. */
  async screenshot(
    fields: Fields<v1.ScreenshotRequest>,
  ): Promise<v1.ScreenshotResponse> {
    const request = {
      ...fields,
      maxReplyBytes: MAX_REPLY_BYTES,
      devtools: this.#options.devtools,
    };
    return await this.send(({ ui }, options) =>
      ui.screenshot(request, options),
    );
  }

  async batch(
    given: Fields<v1.Step>[],
    timeout?: number,
  ): Promise<v1.BatchResponse> {
    const steps = given.map((step) => v1.Step.fromPartial(step));
    for (const { act, dump, find, map, screenshot, waitFor } of steps) {
      const request = act ?? dump ?? find ?? map ?? screenshot ?? waitFor;
      if (request && this.#options.devtools) request.devtools = true;
      if (act) this.acted = true;
    }
    const request = {
      steps,
      timeout: duration(timeout),
      maxReplyBytes: MAX_REPLY_BYTES,
      ...this.task,
    };
    const reply = await this.send(({ ui }, options) =>
      ui.batch(request, options),
    );
    for (const { act } of steps) this.#noteApp(act?.action);
    for (const { act, find, waitFor, summary } of reply.results)
      this.noted<Caveats>(act ?? find ?? waitFor ?? {}, summary);
    return reply;
  }

  #noteApp(action?: Fields<v1.UiAction>): void {
    const app = action?.openApp?.package || action?.openUrl?.package;
    if (app) this.opened.add(app);
  }
}

function controller(): AbortController {
  const made = new AbortController();
  setMaxListeners(0, made.signal); // Each open call listens.
  return made;
}
