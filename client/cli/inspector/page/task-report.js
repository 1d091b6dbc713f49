// One task in full, and the last screen that it read.
import { call, Latest, MAX_REPLY_BYTES, Problem } from "./api.js";
import { byId, make, setChildren, setText, terms } from "./dom.js";
import { showNotice, toast } from "./notices.js";
import { Screen } from "./screen.js";
import { elapsedOf, isLive, startOf, stateOf, stepOf } from "./task-list.js";

/** @import {Task} from "./types.js" */
/** @import {Scene} from "./workbench.js" */

/** @param {string} id @param {string[]} lines */
function showLines(id, lines) {
  byId(`${id}-part`).hidden = lines.length === 0;
  setChildren(
    byId(id),
    lines.map((line) => make("li", "", line.trim())),
  );
}

/** @param {Task} task */
function draw(task) {
  byId("report").hidden = false;
  setText(byId("report-title"), task.description);
  byId("cancel-task").hidden = !isLive(task);
  byId("cancel-task").onclick = () =>
    call("TaskService/CancelTask", { task_id: task.task_id }).catch((error) =>
      toast(Problem.from(error)),
    );
  // A wait's message repeats its progress, which has a list of its own.
  const progress = new Set(task.progress.map((line) => line.trim()));
  const summary = task.summary
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => !progress.has(line))
    .join("\n");
  const { error } = task;
  showNotice(
    byId("outcome"),
    error && stateOf(task) === "failed"
      ? new Problem(error.reason.replace("REASON_", ""), summary, error.remedy)
      : { title: stateOf(task), message: summary || task.observed },
  );
  showLines("progress", task.progress);
  showLines(
    "results",
    task.step_count ? task.results.map((result) => result.summary) : [],
  );
  setChildren(
    byId("report-facts"),
    terms([
      ["device", task.serial],
      ["started", startOf(task).toLocaleString()],
      ["took", isLive(task) ? "" : elapsedOf(task)],
      ["reached", stepOf(task)],
      ["caller", task.caller],
      ["id", task.task_id],
      ...Object.entries(task.labels),
    ]),
  );
}

export class TaskReport {
  /** @type {Scene} */
  scene = {
    notice: {
      title: "Select a task",
      message: "One that failed opens on the last screen that it read.",
    },
  };
  #latest = new Latest();
  #id = "";
  /** @type {Task | undefined} */ #full;
  #changed;

  /** @param {() => void} changed Called when `scene` changes. */
  constructor(changed) {
    this.#changed = changed;
  }

  /** @param {Task} brief */
  async open(brief) {
    const { task_id } = brief;
    if (this.#full?.task_id === task_id) return;
    const signal = this.#latest.restart();
    this.#full = undefined;
    if (task_id !== this.#id) {
      this.#id = task_id;
      draw(brief);
      this.#show({ notice: { title: "Loading…" } });
    }
    try {
      const request = { task_id, max_reply_bytes: MAX_REPLY_BYTES };
      const { task } = await call("TaskService/GetTask", request, signal);
      draw(task);
      if (task.last_xml) {
        const screen = await Screen.fromXml(task.last_xml, signal);
        this.#show({ screen, caption: "the task's last screen" });
      } else {
        const title = isLive(task) ? "Under way" : "No screen was kept";
        const message =
          "A task keeps its last screen if it read one and failed.";
        this.#show({ notice: { title, message } });
      }
      if (!isLive(task)) this.#full = task;
    } catch (error) {
      if (!signal.aborted) this.#show({ notice: Problem.from(error) });
    }
  }

  /** @param {Scene} scene */
  #show(scene) {
    this.scene = scene;
    this.#changed();
  }
}
