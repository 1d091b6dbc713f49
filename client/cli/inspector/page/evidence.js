// The screens that a task kept: one for each step, and the last that it read.
import { Latest, Problem, stream } from "./api.js";
import { byId, make, setChildren, setText } from "./dom.js";
import { Screen } from "./screen.js";
import { isLive, stepOf } from "./task.js";

/** @import {Task} from "./types.js" */
/** @import {Scene} from "./workbench.js" */

// A moment is the stem of its files' names: `step-1`, `end` or this one.
const FAILURE = "failure";
const BLANKED = "Typed text and what fields held are blanked in the tree.";

/** @param {Task} task */
function momentsOf({ artifacts, last_xml }) {
  const stems = artifacts
    .filter(({ kind }) => kind !== "ARTIFACT_KIND_VIDEO")
    .map(({ name }) => name.replace(/\.\w+$/, ""));
  return [...new Set(last_xml ? [...stems, FAILURE] : stems)];
}

/** @param {string} moment */
const nameOf = (moment) =>
  moment[0].toUpperCase() + moment.slice(1).replace("-", " ");

/**
 * The service does not record the step, and a step can fail without reading.
 * @param {Task} task
 */
function originOfLastScreen(task) {
  if (!task.step) return "The last screen that it read";
  const seenInStep = new RegExp(`^[^:]*step ${task.step}: (?!unreadable)`);
  if (task.progress.some((line) => seenInStep.test(line))) {
    return `The last screen, from ${stepOf(task)}`;
  }
  const reader = task.results.findLast(
    (step) => step.wait_for || step.act?.element,
  );
  const from = reader ? `step ${reader.number}` : "an earlier step";
  return `The last screen may be from ${from}. It failed in ${stepOf(task)}.`;
}

/** @param {Task} task @param {string} moment */
function titleOf(task, moment) {
  if (moment === "end") return "When it ended";
  if (moment !== FAILURE)
    return `After ${nameOf(moment).toLowerCase()} of ${task.step_count}`;
  return task.last_xml ? originOfLastScreen(task) : "Just after it failed";
}

/** @param {Task} task @param {string} name @param {AbortSignal} signal */
async function readArtifact({ task_id, artifacts }, name, signal) {
  if (!artifacts.some((artifact) => artifact.name === name)) return undefined;
  const pieces = [];
  for await (const { content } of stream(
    "TaskService/GetArtifact",
    { task_id, name },
    signal,
  )) {
    pieces.push(Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0)));
  }
  return new Blob(pieces);
}

/** @param {Blob} png @param {Screen | undefined} screen */
async function shotOf(png, screen) {
  const image = new Image();
  image.alt = "The screen that the task kept";
  image.src = URL.createObjectURL(png);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  // An iPhone's tree is in points, and its picture in pixels.
  const inPoints = screen?.nodes[0]?.class_name.startsWith("XCUIElementType");
  const { width, height } = screen && inPoints ? screen : image;
  return { image, width, height };
}

/** @param {Task} task @param {string} moment @param {AbortSignal} signal */
async function readMoment(task, moment, signal) {
  const png = await readArtifact(task, `${moment}.png`, signal);
  const log = await readArtifact(task, `${moment}.log`, signal);
  const xml =
    (moment === FAILURE && task.last_xml) ||
    (await (await readArtifact(task, `${moment}.xml`, signal))?.text());
  const screen = xml ? await Screen.fromXml(xml, signal) : undefined;
  const shot = png && (await shotOf(png, screen));
  const notice = {
    title: titleOf(task, moment),
    message: screen && BLANKED,
    remedy:
      shot && moment === FAILURE
        ? "The picture was taken just after the failure."
        : "",
  };
  return { scene: { screen, shot, notice }, log: (await log?.text()) ?? "" };
}

export class Evidence {
  #buttons = make("div", "line");
  #log = make("pre", "");
  #logPart = make(
    "details",
    "",
    make("summary", "", "The device's log"),
    this.#log,
  );
  #part = make(
    "div",
    "",
    make("h3", "", "Evidence"),
    this.#buttons,
    this.#logPart,
  );
  #latest = new Latest();
  /** @type {Task | undefined} */ #task;
  /** The moment that the user chose. Until then, the newest is shown. */
  #chosen = "";
  /** What the shown moment was read from, to read it again if that grows. */
  #shown = "";
  #show;

  /** @param {(scene: Scene) => void} show */
  constructor(show) {
    this.#show = show;
    this.#part.id = "evidence";
    byId("outcome").after(this.#part);
    this.#buttons.onclick = ({ target }) => {
      if (!(target instanceof HTMLButtonElement) || !this.#task) return;
      this.#chosen = target.value;
      this.offer(this.#task);
    };
  }

  clear() {
    this.#latest.stop();
    this.#chosen = this.#shown = "";
    this.#part.hidden = true;
  }

  /** @param {Task} task */
  offer(task) {
    this.#task = task;
    const moments = momentsOf(task);
    const moment = this.#chosen || moments.at(-1);
    this.#drawButtons(moments, moment);
    this.#part.hidden = !task.artifacts.length || !moment;
    if (moment) {
      this.#open(task, moment);
    } else {
      const title = isLive(task) ? "Under way" : "No screen was kept";
      const message =
        "A task keeps its last screen if it read one and failed, and each step's with --trace.";
      this.#show({ notice: { title, message } });
    }
  }

  /** @param {string[]} moments @param {string | undefined} pressed */
  #drawButtons(moments, pressed) {
    const hadFocus = this.#buttons.contains(document.activeElement);
    const buttons = moments.map((value) =>
      Object.assign(make("button", "", nameOf(value)), {
        value,
        ariaPressed: String(value === pressed),
      }),
    );
    setChildren(this.#buttons, buttons);
    if (hadFocus) buttons.find(({ value }) => value === pressed)?.focus();
  }

  /** @param {Task} task @param {string} moment */
  async #open(task, moment) {
    const files = task.artifacts.filter(({ name }) =>
      name.startsWith(`${moment}.`),
    );
    const source = `${moment} ${files.length}`;
    if (source === this.#shown) return;
    this.#shown = source;
    const signal = this.#latest.restart();
    this.#logPart.hidden = true;
    this.#show({ notice: { title: "Loading…" } });
    try {
      const { scene, log } = await readMoment(task, moment, signal);
      signal.throwIfAborted();
      setText(this.#log, log);
      this.#logPart.hidden = !log;
      this.#show(scene);
    } catch (error) {
      if (signal.aborted) return;
      this.#shown = "";
      this.#show({ notice: Problem.from(error) });
    }
  }
}
