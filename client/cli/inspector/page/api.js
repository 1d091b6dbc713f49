// Calls to the service, through the relay of `uiwire inspect`.
/** @import {Config, Replies} from "./types.js" */

export const MAX_REPLY_BYTES = 32 << 20;

// Out of the address bar, so that a shared screen does not give it away.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", "/");
}
const token = encodeURIComponent(sessionStorage.getItem("token") ?? "");
addEventListener("hashchange", () => location.reload());

/** A failure in the words that the page shows. */
export class Problem extends Error {
  /** @param {string} title @param {string} [message] @param {string} [remedy] */
  constructor(title, message = "", remedy = "") {
    super(message);
    this.title = title;
    this.remedy = remedy;
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Problem
      ? error
      : new Problem("Something went wrong", String(error));
  }
}

const relayGone = () =>
  new Problem(
    "uiwire inspect has stopped",
    "Run it again, and open the address that it prints.",
  );

/** @param {Record<"code" | "reason" | "message" | "remedy", string>} error */
function problemOf({ code, reason, message, remedy }) {
  const name =
    reason === "REASON_UNSPECIFIED" ? code : reason.replace("REASON_", "");
  const title = name === "UNAVAILABLE" ? "The service is not answering" : name;
  return new Problem(title, message, remedy);
}

/** @param {string} path @param {object} body @param {AbortSignal} [signal] */
async function post(path, body, signal) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Uiwire-Token": token },
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    throw relayGone();
  });
  if (response.status === 403) {
    throw new Problem(
      "This page has no valid token",
      "Open the whole address that `uiwire inspect` printed.",
    );
  }
  if (!response.ok) {
    throw new Problem(`HTTP ${response.status}`, response.statusText);
  }
  return response;
}

/** @returns {Promise<Config>} */
export async function readConfig() {
  return (await post("/config", {})).json();
}

/**
 * @template {keyof Replies} M
 * @param {M} method @param {object} request @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<Replies[M]>}
 */
async function* stream(method, request, signal) {
  const { body } = await post(`/rpc/${method}`, request, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) throw relayGone();
    const lines = chunk.value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines.filter(Boolean)) {
      signal?.throwIfAborted();
      const message = JSON.parse(line);
      if (message.error) throw problemOf(message.error);
      if (message.done) return;
      yield message.reply;
    }
  }
}

/**
 * @template {keyof Replies} M
 * @param {M} method @param {object} request @param {AbortSignal} [signal]
 * @returns {Promise<Replies[M]>}
 */
export async function call(method, request, signal) {
  let last;
  for await (const reply of stream(method, request, signal)) last = reply;
  if (!last) throw new Problem("The service sent no reply");
  return /** @type {Replies[M]} */ (last);
}

/**
 * Holds a watch open until the signal, and reopens it after each failure.
 * @template {keyof Replies} M
 * @param {M} method @param {AbortSignal} signal
 * @param {{open(): void, event(event: Replies[M]): void | Promise<void>,
 *   fail(problem: Problem): void}} on
 */
export async function watch(method, signal, on) {
  while (!signal.aborted) {
    // Ends the stream if it is the handler that throws.
    const attempt = new AbortController();
    try {
      on.open();
      const either = AbortSignal.any([signal, attempt.signal]);
      for await (const event of stream(method, {}, either)) {
        await on.event(event);
      }
    } catch (error) {
      if (!signal.aborted) on.fail(Problem.from(error));
    }
    attempt.abort();
    await sleep(1000);
  }
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

/** Work of which only the newest run matters. */
export class Latest {
  #controller = new AbortController();

  stop() {
    this.#controller.abort();
  }

  restart() {
    this.stop();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }
}

/** For a `bytes` field. @param {string | Uint8Array} data */
export function toBase64(data) {
  const bytes =
    typeof data === "string" ? new TextEncoder().encode(data) : data;
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) {
    binary += Reflect.apply(
      String.fromCharCode,
      null,
      bytes.subarray(at, at + 8192),
    );
  }
  return btoa(binary);
}
