// A task's facts, in the words that the page shows.
/** @import {Task} from "./types.js" */

/** @param {Task} task */
export const stateOf = (task) =>
  task.state.replace("TASK_STATE_", "").toLowerCase();
/** @param {Task} task */
export const isLive = (task) => ["queued", "running"].includes(stateOf(task));
/** @param {Task} task */
export const reasonOf = (task) =>
  task.error?.reason.replace("REASON_", "") ?? "";
/** @param {Task} task */
export const stepOf = (task) =>
  task.step ? `step ${task.step} of ${task.step_count}` : "";
/** @param {Task} task */
export const startOf = (task) => new Date(task.created_at);
/** @param {Task} task */
export const elapsedOf = (task) =>
  task.elapsed
    ? `${Number.parseFloat(task.elapsed).toFixed(isLive(task) ? 0 : 1)} s`
    : "unknown";
