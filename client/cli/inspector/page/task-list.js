// The tasks as a listbox, kept live by WatchTasks.
import { call, Latest, watch } from "./api.js";
import { byId, inputById, make, setChildren } from "./dom.js";
import { showNotice } from "./notices.js";

/** @import {Problem} from "./api.js" */
/** @import {Task} from "./types.js" */

const MOST_ROWS = 200;
const MOST_ENDED = 1000;
const REDRAW_MS = 100;

/** A live task's clock runs on from here; the service's own may differ.
 * @type {WeakMap<Task, number>} */
const heardAt = new WeakMap();

/** @param {Task} task */
export const stateOf = (task) =>
  task.state.replace("TASK_STATE_", "").toLowerCase();
/** @param {Task} task */
export const isLive = (task) => ["queued", "running"].includes(stateOf(task));
/** @param {Task} task */
export const stepOf = (task) =>
  task.step ? `step ${task.step} of ${task.step_count}` : "";
/** @param {Task} task */
export function elapsedOf(task) {
  if (!task.elapsed && !isLive(task)) return "unknown";
  const now = performance.now();
  const since = isLive(task) ? now - (heardAt.get(task) ?? now) : 0;
  const seconds = Number.parseFloat(task.elapsed ?? "0") + since / 1000;
  return `${seconds.toFixed(isLive(task) ? 0 : 1)} s`;
}
/** @param {Task} task */
export const startOf = (task) => new Date(task.created_at);

/** @type {Record<string, (task: Task) => boolean>} */
const KINDS = {
  all: () => true,
  flows: (task) => ["TASK_KIND_WAIT", "TASK_KIND_BATCH"].includes(task.kind),
  live: isLive,
  failed: (task) => stateOf(task) === "failed",
};

export class TaskList {
  #box = byId("task-list");
  #latest = new Latest();
  /** @type {Map<string, Task>} */ #tasks = new Map();
  /** @type {Map<string, HTMLElement>} */ #rows = new Map();
  /** @type {Problem | undefined} */ #problem;
  #selected = "";
  #timer = 0;
  #open;

  /** @param {(task: Task) => void} open Gets the selected task, as it changes. */
  constructor(open) {
    this.#open = open;
    byId("task-kind").onchange = () => this.#draw();
    byId("task-filter").oninput = () => this.#draw();
    this.#box.onkeydown = (event) => {
      const ids = [...this.#rows.keys()];
      const at = ids.indexOf(this.#selected);
      /** @type {Record<string, number>} */
      const moves = {
        ArrowDown: at + 1,
        ArrowUp: at - 1,
        Home: 0,
        End: ids.length - 1,
      };
      if (!(event.key in moves)) return;
      event.preventDefault();
      this.#select(ids[moves[event.key]]);
    };
  }

  stop() {
    this.#latest.stop();
  }

  start() {
    const signal = this.#latest.restart();
    const clock = setInterval(() => this.#problem || this.#draw(), 1000);
    signal.onabort = () => clearInterval(clock);
    /** @type {Map<string, Task>} */ let seen;
    watch("TaskService/WatchTasks", signal, {
      open: () => {
        seen = new Map();
      },
      event: async ({ started, progress, ended, synced }) => {
        const task = started ?? progress ?? ended;
        if (task) {
          // The list below can be ahead of the events that waited for it.
          const known = seen.get(task.task_id);
          if (!known || isLive(known)) seen.set(task.task_id, task);
          heardAt.set(task, performance.now());
        }
        if (synced) {
          // Failures are listed apart, or a busy farm would crowd them out.
          for (const state of [undefined, "TASK_STATE_FAILED"]) {
            const request = { state, page_size: MOST_ROWS };
            const { tasks } = await call(
              "TaskService/ListTasks",
              request,
              signal,
            );
            for (const each of tasks) {
              seen.set(each.task_id, each);
              heardAt.set(each, performance.now());
            }
          }
          this.#tasks = seen;
          this.#problem = undefined;
        }
        const selected = seen.get(this.#selected);
        if (selected && (synced || selected === task)) this.#open(selected);
        this.#timer ||= setTimeout(() => this.#draw(), REDRAW_MS);
      },
      fail: (problem) => {
        this.#problem = problem;
        this.#draw();
      },
    });
  }

  /** @param {string} id */
  #select(id) {
    const task = this.#tasks.get(id);
    if (!task) return;
    this.#selected = id;
    this.#draw();
    this.#open(task);
    this.#rows.get(id)?.scrollIntoView({ block: "nearest" });
  }

  #draw() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const all = [...this.#tasks.values()]
      .map((task) => ({ task, start: startOf(task).getTime() }))
      .sort((a, b) => b.start - a.start)
      .map(({ task }) => task);
    for (const state of ["succeeded", "cancelled", "failed"]) {
      const ended = all.filter((task) => stateOf(task) === state);
      for (const old of ended.slice(MOST_ENDED))
        this.#tasks.delete(old.task_id);
    }
    const words = inputById("task-filter").value.trim().toLowerCase();
    const wanted = all
      .filter(KINDS[inputById("task-kind").value])
      .filter((task) => !words || searchText(task).includes(words));

    const rows = new Map();
    for (const task of wanted.slice(0, MOST_ROWS)) {
      rows.set(task.task_id, this.#row(task));
    }
    for (const [id, row] of this.#rows) if (!rows.has(id)) row.remove();
    let next = this.#box.firstChild;
    for (const row of rows.values()) {
      if (row === next) next = row.nextSibling;
      else this.#box.insertBefore(row, next);
    }
    this.#rows = rows;
    const active = rows.get(this.#selected);
    if (active) this.#box.setAttribute("aria-activedescendant", active.id);
    else this.#box.removeAttribute("aria-activedescendant");

    let title = "";
    if (!all.length) title = "No tasks yet";
    else if (!wanted.length) title = "No task fits the filter";
    else if (wanted.length > MOST_ROWS)
      title = `Showing the newest ${MOST_ROWS}`;
    showNotice(
      byId("task-state"),
      this.#problem ?? (title ? { title } : undefined),
    );
  }

  /** @param {Task} task */
  #row(task) {
    const id = task.task_id;
    const row = this.#rows.get(id) ?? make("div", "task");
    row.id = `task-${id}`;
    row.role = "option";
    row.ariaSelected = String(id === this.#selected);
    row.onmousedown = () => this.#select(id);
    const facts = isLive(task)
      ? [stepOf(task), task.observed, task.serial]
      : [startOf(task).toLocaleTimeString(), task.serial];
    setChildren(row, [
      make("span", "what", task.description),
      make("span", `chip ${stateOf(task)}`, stateOf(task)),
      make("small", "", facts.filter(Boolean).join(" · ")),
      make("small", "time", elapsedOf(task)),
    ]);
    return row;
  }
}

/** @param {Task} task */
function searchText({ description, serial, task_id, caller, labels }) {
  const pairs = Object.entries(labels).map((pair) => pair.join("="));
  return [description, serial, task_id, caller, ...pairs]
    .join("\n")
    .toLowerCase();
}
